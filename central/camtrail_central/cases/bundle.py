"""A case as one ZIP: clips, a report, CSV, and the sums of them all."""

import base64
import hashlib
import re
from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from camtrail_central.archive.reader import Archive
from camtrail_central.cases import holds, store
from camtrail_central.cases.store import Item
from camtrail_central.cases.views import CaseView, case_view
from camtrail_central.spreadsheets import csv_pieces
from camtrail_central.tracks import Track
from camtrail_central.video.clips import MAX_CLIP_MS, render_export
from camtrail_central.video.rings import Ask
from camtrail_central.video.shelf import scratch
from camtrail_central.views import iso
from camtrail_models.detector import Detector
from camtrail_wire.clock import utc_ms
from camtrail_wire.errors import CamtrailError
from camtrail_wire.reels import GAP_MS, Span, clipped, holes

MOST_VIDEO_MS = 2 * 3_600_000


@dataclass(frozen=True, slots=True)
class Order:
    case: int
    who: str
    clips: bool = True
    blur: bool = True

    @property
    def action(self) -> str:
        """For the audit log."""
        return "export.case.unblurred" if self.clips and not self.blur else "export.case"


@dataclass(frozen=True, slots=True)
class Clip:
    start: str
    end: str
    file: str | None
    lacking: str | None
    """Why there is no file, or why it lacks a part."""


class _WithHeld(Archive):
    """Blurring needs to know who was where, also after the archive has forgotten."""

    held: Collection[Track] = ()

    def tracks(self, ids: Collection[int]) -> list[Track]:
        return list({track.id: track for track in (*self.held, *super().tracks(ids))}.values())


@dataclass(slots=True)
class _Summed:
    zipped: ZipFile
    sums: list[str] = field(default_factory=list)

    def add(self, name: str, source: Path | str) -> None:
        if isinstance(source, Path):
            self.zipped.write(source, name)
        else:
            self.zipped.writestr(name, source)
        self.sums.append(f"{sha256(source)}  {name}\n")


def sha256(source: Path | str) -> str:
    if isinstance(source, str):
        return hashlib.sha256(source.encode()).hexdigest()
    with source.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def clip_spans(archive: Archive, order: Order) -> list[tuple[Item, Span]]:
    """Refuses a case that has too much video."""
    items = store.items_of(archive.catalogue, store.get(archive, order.case).id)
    spans = [
        (item, (at_ms, min(at_ms + MAX_CLIP_MS, end_ms)))
        for item in (items if order.clips else ())
        for start_ms, end_ms in item.video_ms
        for at_ms in range(start_ms, end_ms, MAX_CLIP_MS)
    ]
    if (total_ms := sum(end_ms - start_ms for _, (start_ms, end_ms) in spans)) > MOST_VIDEO_MS:
        raise CamtrailError(
            f"An export takes up to {MOST_VIDEO_MS // 60_000} minutes of video, and this case has "
            f"{total_ms // 60_000}. Export it without clips, or make two cases of it."
        )
    return spans


def write_bundle(
    archive: Archive,
    order: Order,
    ask: Ask,
    detector: Detector,
    out: IO[bytes],
    on_progress: Callable[[float], object] = float,
) -> None:
    """Only one clip is on the disk at a time, beside `out`, and none is in memory."""
    case, spans = case_view(archive, order.case), clip_spans(archive, order)
    clips: dict[int, list[Clip]] = {item.id: [] for item in case.items}
    with ZipFile(out, "w") as zipped, closing(_WithHeld(archive.folder, archive.live)) as source:
        summed = _Summed(zipped)
        for done, (item, span_ms) in enumerate(spans):
            on_progress(done / len(spans))
            source.held = holds.held_tracks(archive.catalogue, item)
            name = f"clips/{done + 1:03}-{re.sub(r'[^A-Za-z0-9]+', '-', item.camera)[:40]}.mp4"
            with scratch(archive.folder, ".part") as file:
                try:
                    where = item.camera, span_ms, item.tracks
                    made = render_export(source, ask, *where, detector, file, blur=order.blur)
                except CamtrailError as error:
                    clip = Clip(iso(span_ms[0]), iso(span_ms[1]), None, str(error))
                else:
                    summed.add(name, file)
                    own_ms = clipped([span_ms], item.span_ms)  # less its margins
                    whole = not any(holes(made.covered_ms, each, GAP_MS) for each in own_ms)
                    lacking = str(made.missing) if made.missing and not whole else None
                    clip = Clip(iso(made.span_ms[0]), iso(made.span_ms[1]), name, lacking)
            clips.setdefault(item.id, []).append(clip)
        summed.add("report.html", _report(archive, order, case, clips))
        summed.add("items.csv", _items_csv(case, clips))
        notes = ((note.item, note.time, note.who, note.text) for note in case.notes)
        summed.add("notes.csv", "".join(csv_pieces(("item", "time", "who", "text"), notes)))
        zipped.writestr("SHA256SUMS", "".join(summed.sums))


def _report(archive: Archive, order: Order, case: CaseView, clips: dict[int, list[Clip]]) -> str:
    pictures = {
        item.id: base64.b64encode(webp).decode()
        for item in store.items_of(archive.catalogue, case.id)
        if (webp := holds.picture(archive, item))
    }
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    pages.filters["moment"] = lambda time: f"{time[:10]} {time[11:19]} {time[23:]}"
    told = {"made": iso(utc_ms()), "version": version("camtrail"), "pictures": pictures}
    return pages.get_template("report.html").render(told, order=order, case=case, clips=clips)


def _items_csv(case: CaseView, clips: dict[int, list[Clip]]) -> str:
    plain = "id", "kind", "title", "camera", "start", "end", "person", "added_by", "added"
    rows = (
        (
            *(getattr(item, name) for name in plain),
            *(" ".join(map(str, item.tracks)), " ".join(item.why)),
            " ".join(clip.file for clip in clips[item.id] if clip.file),
            " ".join(dict.fromkeys(clip.lacking for clip in clips[item.id] if clip.lacking)),
        )
        for item in case.items
    )
    return "".join(csv_pieces((*plain, "tracks", "why", "clips", "missing_video"), rows))
