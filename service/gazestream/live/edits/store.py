"""What the user has added for one table of one config, in a folder under Teach's."""

import asyncio
import json
import logging
import re
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from gazestream.atomic import write_file
from gazestream.errors import GazestreamError, about
from gazestream.live.edits.drawing import Drawing
from gazestream.live.teach_folder import hashed_name, make_teach_folder
from gazestream.settings import Settings

log = logging.getLogger(__name__)

NAME = "edits.json"
MAX_PICTURE = 10 << 20
MAX_PICTURES = 2000
_FIRST_BYTES = {"png": rb"\x89PNG\r\n", "jpeg": rb"\xff\xd8\xff", "webp": rb"(?s)RIFF....WEBP"}

Pictures = dict[str, Annotated[str, Field(pattern=r"^[0-9a-f]+\.(png|jpeg|webp)$")]]
"""A file's name for each stimulus. "" is the picture for when no stimulus has its own."""


class Edit(BaseModel):
    """What the user made of the config's drawing."""

    configured: Drawing
    edited: Drawing
    pictures: Pictures = {}
    """Those that a reset took away with it."""


class Contents(BaseModel):
    version: Literal[1]
    config: str
    table: str
    pictures: Pictures = {}
    edit: Edit | None = None
    """It is in effect for as long as the config's drawing is the one that was edited."""
    set_aside: list[Edit] = []
    """Earlier edits that can be brought back, the latest last."""

    @property
    def files(self) -> set[str]:
        holders = [self.pictures, *(edit.pictures for edit in self.set_aside)]
        return {name for pictures in holders for name in pictures.values()}


class Store:
    """Change `contents`, then `save`. If the disk refuses, changes last until the service stops."""

    def __init__(self, settings: Settings, table: str) -> None:
        self._root = settings.teach_folder
        owner = json.dumps([settings.config, table]).encode()
        self.folder = self._root / "edits" / hashed_name(owner)
        self.contents = Contents(version=1, config=settings.config, table=table)
        self.problem: str | None = None
        self._unsaved: dict[str, bytes] = {}
        self._unreadable = False
        self._turn = asyncio.Lock()
        path = self.folder / NAME
        try:
            with suppress(FileNotFoundError, NotADirectoryError):
                self.contents = Contents.model_validate_json(path.read_bytes())
        except (ValidationError, OSError) as error:
            cause = getattr(error, "strerror", "is damaged, or is from a newer gazestream")
            self.problem, self._unreadable = f"{path}: {cause}; the config's zones are used", True
            log.error("%s", self.problem)
        self._files = self.contents.files

    async def save(self) -> None:
        async with self._turn:
            text, files = self.contents.model_dump_json(exclude_none=True), self.contents.files
            self._unsaved = {name: self._unsaved[name] for name in files & self._unsaved.keys()}
            new = dict(self._unsaved)
            try:
                await asyncio.to_thread(self._write, text, new, self._files - files)
            except GazestreamError as error:
                self.problem = f"{error}; your changes last only until the service stops"
                log.error("%s", self.problem)
                return
            self._unsaved = {name: self._unsaved[name] for name in self._unsaved.keys() - new}
            self._files, self.problem = files, None

    async def picture(self, name: str) -> bytes | None:
        if name in self.contents.files:
            with suppress(OSError):
                path = self.folder / name
                return self._unsaved.get(name) or await asyncio.to_thread(path.read_bytes)
        return None

    async def put_picture(self, stimulus: str, seen: str | None, content: bytes) -> None:
        """In place of the file that the user has `seen`. No content takes the picture away."""
        pictures = dict(self.contents.pictures)
        if pictures.pop(stimulus, None) != seen:
            raise GazestreamError("the picture has been changed on another page meanwhile")
        if content:
            kind = next((k for k, start in _FIRST_BYTES.items() if re.match(start, content)), "")
            if not kind:
                raise GazestreamError("the picture must be a PNG, JPEG or WebP file")
            if len(pictures) >= MAX_PICTURES:
                raise GazestreamError(f"there are {MAX_PICTURES:,} pictures, which is the limit")
            pictures[stimulus] = f"{hashed_name(content)}.{kind}"
            self._unsaved[pictures[stimulus]] = content
        self.contents.pictures = pictures
        await self.save()

    def _write(self, text: str, new: dict[str, bytes], unused: set[str]) -> None:
        make_teach_folder(self._root)
        if self._unreadable:  # keep the file, as its owner may yet mend it
            with about(self.folder), suppress(FileNotFoundError):
                (self.folder / NAME).replace(self.folder / f"{NAME}.unreadable")
            self._unreadable = False
        for name, content in new.items():
            write_file(self.folder / name, content)
        write_file(self.folder / NAME, text)
        for name in unused:
            with suppress(OSError):
                (self.folder / name).unlink()
