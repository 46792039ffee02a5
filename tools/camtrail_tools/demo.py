"""The demo: generated footage through the real decoder, models and transport."""

from camtrail_tools.output import say
from camtrail_tools.simulating import require_generated, write_videos
from camtrail_tools.simulator.world import World
from camtrail_tools.site import Site
from camtrail_tools.watching import run_site

CAMERAS, PEOPLE, VISITS_EACH, SEED = 3, 10, 3.5, 1
ARRIVALS_S, SECONDS = 70, 110
AHEAD_S = 45  # so much is read at full speed, for the page to open with people on it


def run_demo(site: Site, port: int | None) -> None:
    require_generated(site)
    say(
        f"This site is generated: {PEOPLE} drawn figures walk past {CAMERAS} cameras.\n"
        "For your own footage: camtrail run VIDEO_OR_RTSP_URL...\n"
    )
    world, folder = World(CAMERAS, SEED, longest_transit_s=12), site.folder / "generated"
    videos = [folder / f"{name}.mp4" for name in world.names]
    if not all(video.exists() for video in videos):
        write_videos(world, world.walk(PEOPLE, VISITS_EACH, ARRIVALS_S), SECONDS, folder)
    run_site(site, [str(video) for video in videos], None, port, AHEAD_S)
