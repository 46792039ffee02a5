"""The judge, and children that say what a box would."""

import os
import sys
import threading

import pytest

from camtrail_tools.site import Site
from camtrail_tools.updates import starting, trial
from camtrail_tools.updates.journal import Choice, Journal, Trial, read_journal, write_journal

CHILD = """
import os, socket, time
mouth = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
def say(text):
    mouth.sendto(text.encode(), os.environ["NOTIFY_SOCKET"])
say({first!r})
for _ in range({turns}):
    say({each!r})
    time.sleep(0.05)
time.sleep(999)
"""
WELL = "WATCHDOG=1\nTROUBLE="


@pytest.mark.parametrize(
    ("first", "each", "turns", "verdict"),
    [
        ("READY=1", WELL, 9999, None),
        ("READY=1", WELL, 1, "It hangs."),
        ("READY=1", "TROUBLE=", 9999, "It hangs."),  # systemd would kill these two, over and over
        ("STATUS=up", WELL, 9999, "It hangs."),
        ("READY=1", f"{WELL}It does not reach central.", 9999, "It does not reach central."),
    ],
)
def test_only_a_child_that_stays_well_passes(monkeypatch, first, each, turns, verdict):
    monkeypatch.setattr(trial, "HUNG_S", 1.5)
    words = [sys.executable, "-S", "-c", CHILD.format(first=first, each=each, turns=turns)]
    said = trial.judge(words, 2, 0.3, threading.Event())
    assert said == (verdict and f"It did not come up healthy. {verdict}")


def test_release_with_no_command_fails_its_trial(tmp_path):
    assert "does not start" in trial.judge([str(tmp_path / "camtrail")], 1, 1, threading.Event())


def settings_run_with(site):
    rates = []
    starting.run_updated(site, lambda pushed, _: rates.append(pushed.settings.analysis.rate_hz))
    return rates


def test_update_that_keeps_taking_the_box_down_is_given_up(tmp_path):
    site, (old, new) = Site(tmp_path), (Choice(n, {"analysis": {"rate_hz": n}}) for n in (2, 3))
    due = Trial("settings", 3, new, [], 1, 1, starts=starting.MOST_STARTS)
    write_journal(site, Journal({"settings": old}, trial=due))
    assert settings_run_with(site) == [2]
    journal = read_journal(site)
    assert (journal.trial, journal.outcomes[3].state) == (None, "rolled back")


def test_box_whose_journal_is_damaged_still_watches(tmp_path, capsys):
    write_journal(site := Site(tmp_path), Journal())
    os.truncate(tmp_path / "box/updates/journal.json", 9)
    assert settings_run_with(site) == [3.5]
    assert "takes no push" in capsys.readouterr().err
