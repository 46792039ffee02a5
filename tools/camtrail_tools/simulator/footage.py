"""A simulated camera's H.264 footage."""

from collections.abc import Callable
from pathlib import Path

import av
import cv2
import numpy as np

from camtrail_models.arrays import Picture
from camtrail_tools.simulator.figures import Outfit, draw_figure
from camtrail_tools.simulator.world import DOORS, FAR, HEIGHT, HORIZON, WIDTH, Visit

FPS = 10
STRIDES_HZ = 0.9


def write_footage(
    path: Path,
    camera: int,
    visits: list[Visit],
    seconds: float,
    seed: int,
    on_frame: Callable[[], object] = bool,
) -> None:
    """The file appears only when it is whole."""
    random = np.random.default_rng([seed, 3, camera])
    room = _room(random, f"GENERATED  camera {camera + 1}")
    cast = np.exp(random.normal(0, 0.04, 3) + random.normal(0, 0.07))
    curve = np.clip(np.arange(256)[None, :, None] * cast, 0, 255).astype(np.uint8)
    own = [(visit, Outfit.of(visit.person, seed)) for visit in visits if visit.camera == camera]
    partial = path.with_suffix(".partial")
    with av.open(partial, "w", "mp4") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "superfast", "g": "20"})
        codec = stream.codec_context
        codec.width, codec.height, codec.thread_count = WIDTH, HEIGHT, 1
        for number in range(round(seconds * FPS)):
            picture = cv2.LUT(_scene(room, own, number / FPS), curve)
            planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
            on_frame()
        container.mux(stream.encode())
    partial.replace(path)


def _scene(room: Picture, visits: list[tuple[Visit, Outfit]], time_s: float) -> Picture:
    picture = room.copy()
    present = [
        (
            visit.boxes(np.array([time_s, time_s + 0.1])) * (WIDTH, HEIGHT, WIDTH, HEIGHT),
            visit,
            outfit,
        )
        for visit, outfit in visits
        if visit.start_s <= time_s < visit.end_s
    ]
    for (box, soon), visit, outfit in sorted(present, key=lambda each: each[0][0, 3]):
        phase = 2 * np.pi * STRIDES_HZ * (time_s - visit.start_s)
        draw_figure(picture, box, outfit, phase, 1 if soon[0] >= box[0] else -1)
    return picture


def _room(random: np.random.Generator, caption: str) -> Picture:
    """A tiled floor and a wall with a doorway, mottled so that it is not perfectly flat."""
    wall_y = round((DOORS[FAR, 1] - 0.04) * HEIGHT)
    room = np.empty((HEIGHT, WIDTH, 3), np.float32)
    room[:wall_y] = random.uniform(175, 205) + random.normal(0, 7, 3)
    room[wall_y:] = floor = random.uniform(125, 155) + random.normal(0, 5, 3)
    joint = (0.86 * floor).tolist()
    for column in range(-12, 13):
        near = WIDTH / 2 + 110 * column
        far = WIDTH / 2 + 110 * column * (wall_y / HEIGHT - HORIZON) / (1 - HORIZON)
        cv2.line(room, (round(far), wall_y), (round(near), HEIGHT), joint)
    for y in np.geomspace(wall_y, HEIGHT, 7).astype(int).tolist():
        cv2.line(room, (0, y), (WIDTH, y), joint)
    cv2.rectangle(room, (0, wall_y - 5), (WIDTH, wall_y), (90, 90, 95), -1)
    cv2.rectangle(
        room, (WIDTH // 2 - 45, wall_y - 88), (WIDTH // 2 + 45, wall_y), (128, 122, 118), -1
    )
    for left in random.uniform((30, 410), (130, 510)).astype(int).tolist():
        cv2.rectangle(room, (left, 45), (left + 90, 90), random.uniform(130, 220, 3).tolist(), -1)
    mottle = cv2.resize(
        random.normal(0, 4, (18, 32)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC
    )
    grain = random.normal(0, 2, (HEIGHT, WIDTH))
    picture = np.clip(room + (mottle + grain)[..., None], 0, 255).astype(np.uint8)
    cv2.putText(
        picture, caption, (8, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (40, 40, 40), 1, cv2.LINE_AA
    )
    return picture
