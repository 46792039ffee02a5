"""How many times the usual rate a scene calls for."""

from camtrail_edge.tracking.track import Track
from camtrail_wire.kinds import KINDS

HURRIED, TANGLED, LEISURELY = 2.0, 1.25, 2 / 3
RUNNING_PACE = 1.15  # in its own size a second
BORDER_ROOM = 0.5  # in its own size: any nearer, and its last step may be missed


def haste(tracks: list[Track], picture_size: tuple[int, int]) -> float:
    """More for runners and where people pass each other. Less if all walk alone in the open."""
    astir = [track for track in tracks if not track.resting]
    if any(track.dashing and track.filter.pace > RUNNING_PACE for track in astir):
        return HURRIED
    if any(a is not b and a.filter.is_passing(b.filter) for a in astir for b in tracks):
        return TANGLED
    return LEISURELY if astir and all(_is_easy(track, picture_size) for track in astir) else 1.0


def _is_easy(track: Track, picture_size: tuple[int, int]) -> bool:
    left, top, right, bottom = track.filter.box.tolist()
    room = min(left, top, picture_size[0] - right, picture_size[1] - bottom) / track.filter.size
    return track.is_plain and KINDS[track.kind] == "person" and room > BORDER_ROOM
