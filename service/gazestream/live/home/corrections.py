"""The corrections that were made on the board: in effect, and kept in the Teach folder."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from gazestream.atomic import write_file
from gazestream.core.signal.correction import Correction
from gazestream.errors import GazestreamError
from gazestream.live.hub import Hub
from gazestream.live.teach_folder import hashed_name, make_teach_folder

log = logging.getLogger(__name__)

FOLDER = "calibrations"


class Kept(BaseModel):
    """One file. It holds a fit, and no gaze."""

    model_config = ConfigDict(allow_inf_nan=False, frozen=True)

    version: Literal[1] = 1
    config: str
    stream: str
    pointer: bool
    """The pointer and a tracker may take turns under one name, and each has its own errors."""
    correction: Correction
    error_deg: float
    replaces: Correction | None
    """The config's own correction at the time. If the config gets another, that wins."""


class Corrections:
    def __init__(self, hub: Hub) -> None:
        self._hub, self._folder = hub, hub.settings.teach_folder / FOLDER
        self._kept: dict[tuple[str, bool], Kept] = {}
        self._pointing: list[str] = []
        for path in sorted(self._folder.glob("*.json")):
            self._read(path)
        for name in {name for name, _ in self._kept}:
            self._apply(name)

    def of(self, stream: str) -> Kept | None:
        return self._kept.get((stream, self.pointing(stream)))

    def pointing(self, stream: str) -> bool:
        """Whether a page sends its pointer as this stream's gaze."""
        return stream in self._pointing

    @contextmanager
    def pointer(self, stream: str) -> Iterator[None]:
        self._pointing.append(stream)
        self._apply(stream)
        try:
            yield
        finally:
            self._pointing.remove(stream)
            self._apply(stream)

    def keep(self, stream: str, correction: Correction, error_deg: float) -> bool:
        """Put a correction into effect. False if it will not outlast a restart."""
        settings = self._hub.settings
        kept = Kept(
            config=settings.config,
            stream=stream,
            pointer=self.pointing(stream),
            correction=correction,
            error_deg=error_deg,
            replaces=settings.of(stream).correction,
        )
        self._kept[stream, kept.pointer] = kept
        self._apply(stream)
        owner = kept.model_dump_json(include={"config", "stream", "pointer"}).encode()
        try:
            make_teach_folder(settings.teach_folder)
            write_file(self._folder / f"{hashed_name(owner)}.json", kept.model_dump_json(indent=1))
        except GazestreamError as error:
            log.warning("%s", error)
            return False
        return True

    def _read(self, path: Path) -> None:
        settings = self._hub.settings
        try:
            kept = Kept.model_validate_json(path.read_bytes())
        except (OSError, ValidationError):
            log.warning("%s is not used: it is unreadable, or from a newer gazestream", path)
            return
        if (kept.config, kept.replaces) == (settings.config, settings.of(kept.stream).correction):
            self._kept[kept.stream, kept.pointer] = kept

    def _apply(self, stream: str) -> None:
        kept = self.of(stream)
        # The config's correction is for the tracker, so the pointer is taken as it is.
        correction = kept.correction if kept else Correction() if self.pointing(stream) else None
        self._hub.use(self._hub.engine.corrected(stream, correction))
