"""The `camtrail` command. It loads little at first, so that its precautions come soon."""

import gc
import logging
import os
import resource
import signal
import sqlite3
import sys

from camtrail_wire.errors import CamtrailError

INTERRUPTED = 130
OPEN_FILES = 10_240


class _ToStandardError(logging.Handler):
    """Looks the stream up each time, since a progress bar stands in for it while it shows."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


def main() -> None:
    interrupted = False

    def interrupt(_number: int, _frame: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    try:
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
            signal.signal(signal.SIGINT, interrupt)
        _run()
    except (Exception, KeyboardInterrupt):
        if not interrupted:  # a library that is loading may turn Ctrl-C into any other error
            raise
        sys.exit(INTERRUPTED)
    finally:
        gc.freeze()  # or Python would search every library for garbage on its way out


def _hide_addresses() -> None:
    """Every user of the machine can read a process's arguments, and one may hold a password."""
    if any("://" in word for word in sys.argv):
        from setproctitle import setproctitle

        words = ["ADDRESS" if "://" in word else word for word in sys.argv[1:]]
        setproctitle(" ".join(["camtrail", *words]).encode(errors="replace").decode())


def _run() -> None:
    _hide_addresses()
    # The arrays are small and the cameras already run side by side: more threads only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # finding none reads every package
    # Each file of the index is held open, and a site may keep years of them.
    usual, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(usual, min(most, OPEN_FILES)), most))
    logging.basicConfig(format="%(message)s", handlers=[_ToStandardError()])
    for package in ("camtrail_edge", "camtrail_central"):
        logging.getLogger(package).setLevel(logging.INFO)

    from camtrail_tools.commands.tree import app

    try:
        app(prog_name="camtrail")
    except (CamtrailError, OSError) as error:
        sys.exit(f"Error: {error}")
    except sqlite3.Error as error:
        sys.exit(f"Error: the site's database cannot be used: {error}.")
