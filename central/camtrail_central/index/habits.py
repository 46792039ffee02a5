"""Each camera's history, for a site so busy that reading it for every few tracks would tell."""

import time

from camtrail_central.index.extraction import History, habitual
from camtrail_central.index.index import Index
from camtrail_central.index.rows import Table

KEPT_S = 120.0


class Habits:
    def __init__(self) -> None:
        self._read: dict[str, tuple[float, Table]] = {}

    def history(self, index: Index, *, crowded: bool) -> History:
        if not crowded:
            self._read = {}
            return index.history

        def lately(camera: str) -> Table:
            if camera not in self._read or time.monotonic() > self._read[camera][0]:
                self._read[camera] = time.monotonic() + KEPT_S, habitual(index.history(camera))
            return self._read[camera][1]

        return lately
