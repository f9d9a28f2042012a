"""Finding the faces of a collection in the background."""

import threading
import time
from contextlib import suppress

from limner.collection.metadata import fold
from limner.errors import LimnerError
from limner.parallel import available_cores, map_in_threads
from limner.studio.gallery import Gallery
from limner.studio.items import Item

# In seconds: how long it stands aside, and how long it waits for the page to load first.
_PAUSE, _HEAD_START = 0.4, 1.0


class BackgroundDetector:
    """Works through the gallery's works, and stands aside while a person waits for an answer."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self._wanted, self._stopped = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="survey", daemon=True)
        self._resume_at = 0.0

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._wanted.set()
        self._thread.join()

    def wake(self) -> None:
        """Look for works that have not been surveyed."""
        self._wanted.set()

    def stand_aside(self) -> None:
        self._resume_at = time.monotonic() + _PAUSE

    def _run(self) -> None:
        gallery = self.gallery
        self._wanted.wait(_HEAD_START)
        self._wanted.set()
        for sample in list(gallery.samples.values())[:1]:
            # This loads the networks before the first image is dropped. A fault shows then.
            with suppress(LimnerError):
                gallery.labels(sample)
        while self._wanted.wait() and not self._stopped.is_set():
            self._wanted.clear()
            # In the order of the grid, so that what is on the screen comes first.
            works = sorted(gallery.works.values(), key=lambda w: (not w.artist, fold(w.artist)))
            for _ in map_in_threads(self._visit, works, max(available_cores() - 1, 1)):
                if self._wanted.is_set():
                    break

    def _visit(self, item: Item) -> None:
        while (delay := self._resume_at - time.monotonic()) > 0 and not self._stopped.wait(delay):
            pass
        self.gallery.survey(item)
