"""Notes each recording and training while it runs, so that the page can report a crash."""

import logging
from contextlib import suppress

from gazestream.errors import GazestreamError
from gazestream.live.teach.notes import Work, changing_notes, read_notes, service_name
from gazestream.settings import Settings

log = logging.getLogger(__name__)


class Journal:
    def __init__(self, settings: Settings) -> None:
        self._folder, self._service = settings.teach_folder, service_name(settings)
        self._running: list[Work] = []
        self.cut_short: list[Work] = []
        """They stand until the user dismisses them, or begins work of the same kind."""
        with suppress(GazestreamError):  # `Models` reports it
            self.cut_short = read_notes(self._folder).under_way.get(self._service, [])

    def begin(self, work: Work) -> None:
        self.cut_short = [other for other in self.cut_short if other.kind != work.kind]
        self._running.append(work)
        self._save()

    def end(self, work: Work, cut_short_by: str | None = None) -> None:
        self._running.remove(work)
        if cut_short_by:
            self.cut_short.append(work.model_copy(update={"cause": cut_short_by}))
        self._save()

    def dismiss(self, kind: str) -> None:
        if any(work.kind == kind for work in self.cut_short):
            self.cut_short = [work for work in self.cut_short if work.kind != kind]
            self._save()

    def _save(self) -> None:
        if not self._folder.is_dir():
            return
        try:
            with changing_notes(self._folder) as notes:
                notes.under_way.pop(self._service, None)
                if works := [*self.cut_short, *self._running]:
                    notes.under_way[self._service] = works
        except GazestreamError as error:  # the work itself tells the user if it cannot be saved
            log.warning("%s", error)
