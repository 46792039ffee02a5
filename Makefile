PYTHON ?= python3
SHARED ?= ../shared

.PHONY: demo test lint bench first-boot

demo: .venv/.installed
	.venv/bin/camtrail demo --site camtrail-demo

test: .venv/.installed-test
	.venv/bin/pytest

lint: .venv/.installed-lint
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

bench: .venv/.installed-bench .venv/.installed-train .venv-yardstick
	.venv/bin/camtrail bench $(SHARED) $(if $(DATA),--data $(DATA))

# As root. docs/appliance.md names the programs that it needs.
first-boot: .venv/.installed-test
	CAMTRAIL_NO_SKIPS=1 nice .venv/bin/pytest --capture=no --verbose tests/boot/first_boot.py

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --editable .
	.venv/bin/python -m compileall -q wire models edge central tools
	touch $@

.venv/.installed-%: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --editable ".[$*]"
	.venv/bin/python -m compileall -q wire models edge central tools
	touch $@

# The peer and the scorers bring another OpenCV, so they live apart.
.venv-yardstick: $(SHARED)/yardstick/requirements.txt
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet --requirement $< || { rm -r $@; exit 1; }
	touch $@
