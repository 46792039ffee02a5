"""The manual points only at what exists."""

import re

import pytest


def links(page):
    return re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.fixture
def docs(request):
    return request.config.rootpath / "docs"


def test_every_published_method_names_modules_that_exist(docs):
    rows = [line.split("|") for line in (docs / "methods.md").read_text().splitlines()]
    methods = [cells[3] for cells in rows if len(cells) == 6][2:]
    assert methods
    for cell in methods:
        named = re.findall(r"\[(\S+\.py)\]\((\S+?)\)", cell)
        assert named, cell
        for name, path in named:
            assert path.endswith(name)
            assert (docs / path).is_file(), path


def test_every_link_leads_to_a_file_and_a_heading(docs):
    for page in (*docs.glob("*.md"), *docs.parent.glob("*.md")):
        for path, anchor in links(page):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, path, anchor)
