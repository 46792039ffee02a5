"""How soon each screen of the console shows its first results, on a small site and a large one."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from camtrail_tools.bench.bench import Bench, Row
from camtrail_tools.bench.running import running_central
from camtrail_tools.bench.whole_site import LARGE, SMALL, write_whole_site
from camtrail_wire.errors import CamtrailError

CAMERA = SMALL.names[0]
ADMIN_TABS = "people tokens policies retention erasure audit boxes rollouts outlets"
SCREENS = {
    "Live": ("live", ".tile footer"),
    "Events": ("events", ".event"),
    "Alerts": ("events/alerts", "article.alert"),
    "Search by words": ("search?q=red+top+with+a+bag", ".hit"),
    "Search for the unusual": ("search/unusual", ".hit"),
    "People": ("person", ".person-card"),
    "A person": ("person/100", ".evidence"),
    "Playback's timeline": (f"playback/{CAMERA}", ".bands span"),
    "Site": ("site", ".screen .card, .screen table"),
    "Cameras": ("cameras", f'.screen [href="#/cameras/{CAMERA}"]'),
    "Rules": ("rules", ".screen .card, .screen td"),
    "Cases": ("cases", ".screen a.card"),
    "A case": ("cases/1", ".screen .entries strong"),
    **{
        f"Admin, {tab}": (f"admin/{tab}", ".screen .tabs")  # it comes with the tab's content
        for tab in ADMIN_TABS.split()
    },
}
"""Each one's address, and what it shows once it has results."""
_VISIT = """async ([address, shown]) => {
    const visit = async (to, selector) => {
        const began = performance.now();
        location.hash = `#/${to}`;
        do {
            await new Promise(requestAnimationFrame);
            if (performance.now() - began > 60_000) throw new Error(`${to} shows no ${selector}`);
        } while (!document.querySelector(selector));
        return Math.round(performance.now() - began);
    };
    await visit("none", ".screen:not([data-screen])");
    return visit(address, shown);
}"""
"""Timed in the page, since Playwright's own waits look only now and then."""


def first_results(bench: Bench) -> Iterator[Row]:
    for size in (SMALL, LARGE):
        site = write_whole_site(bench.scratch / "screens", size)
        yield from timed(site, str(size))
        shutil.rmtree(site)


def timed(site: Path, case: str, repeats: int = 3) -> Iterator[Row]:
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        raise CamtrailError("This suite needs `chromium`.")
    with running_central(site) as central, sync_playwright() as play:
        page = play.chromium.launch(executable_path=chromium).new_page()
        link = json.loads(central.call("POST", "/api/accounts/admin/link"))["path"]
        page.goto(f"{central.address}{link}#/none")
        page.wait_for_selector(".screen .state")
        for name, visit in SCREENS.items():
            first_ms, *later_ms = (page.evaluate(_VISIT, list(visit)) for _ in range(1 + repeats))
            yield Row(case, f"ms to show {name}, the first time", first_ms)
            yield Row(
                case, f"ms to show {name}, median of {repeats} more", float(np.median(later_ms))
            )
