"""The edited zones and controls of one table: in the running engine, and in its store."""

import logging
import time

from pydantic import ValidationError

from gazestream.errors import GazestreamError, first_problem
from gazestream.live.edits.drawing import Change, Drawing
from gazestream.live.edits.store import Edit, Store
from gazestream.live.hub import Hub

log = logging.getLogger(__name__)

MAX_SET_ASIDE = 10


class Zones:
    def __init__(self, hub: Hub, table: str) -> None:
        """Stored edits take effect again, unless the config's zones have changed since."""
        self._hub, self._table = hub, table
        self.store = store = Store(hub.settings, table)
        self._rules = hub.settings.tables[table].rules
        self.drawing = self.configured = Drawing.of(self._rules)
        self.revision = 0
        """It rises with each change, also across restarts."""
        self.edited: list[str] = []
        """The names of what is not as the config has it."""
        self.offer: list[str] | None = None
        """The names of what `bring_back` would change. None if nothing is set aside."""
        if edit := store.contents.edit:
            try:
                if edit.configured != self.configured:
                    raise GazestreamError("the config's zones have changed")
                self._use(edit.edited)
                log.info("using the zones that were edited on the dashboard, in %s", store.folder)
            except GazestreamError as error:
                self._set_aside(edit)
                log.warning("edits from the dashboard are set aside, and offered there: %s", error)
        self._take_stock()

    async def change(self, change: Change) -> None:
        self._use(self.drawing.changed(change))
        await self._save()

    async def reset(self, seen: int) -> None:
        """Go back to the config's zones and to no pictures. The edits can be brought back."""
        self._check(seen)
        contents, edited = self.store.contents, self.drawing
        self._use(self.configured)
        self._set_aside(Edit(configured=self.configured, edited=edited, pictures=contents.pictures))
        contents.pictures = {}
        await self._save()

    async def bring_back(self, seen: int) -> None:
        """Make the latest edits that were set aside again, on the zones as they now are."""
        edit, contents = self._offered(seen), self.store.contents
        self._use(self.drawing.with_edits(edit.configured, edit.edited))
        contents.pictures = edit.pictures | contents.pictures
        contents.set_aside.pop()
        await self._save()

    async def discard(self, seen: int) -> None:
        self._offered(seen)
        self.store.contents.set_aside.pop()
        await self._save()

    def _check(self, seen: int) -> None:
        if seen != self.revision:
            raise GazestreamError("the zones have been changed meanwhile; look, and try again")

    def _offered(self, seen: int) -> Edit:
        self._check(seen)
        if not self.store.contents.set_aside:
            raise GazestreamError("no edits are set aside")
        return self.store.contents.set_aside[-1]

    def _use(self, drawing: Drawing) -> None:
        try:
            rules = drawing.rules(self._rules)
        except ValidationError as error:
            raise GazestreamError(first_problem(error).cause) from None
        engine = self._hub.engine.changed(self._table, rules=rules)
        station = engine.tables[self._table]
        station.layouts(station.field_of_view(None))  # raises for zones in pixels without a screen
        self._hub.use(engine)
        edit = Edit(configured=self.configured, edited=drawing)
        self.drawing = drawing
        self.store.contents.edit = None if drawing == self.configured else edit

    def _set_aside(self, edit: Edit) -> None:
        """There is nothing to offer if the config has taken the edits over, as after an export."""
        contents = self.store.contents
        contents.edit = None
        if edit.pictures or self._would_change(edit):
            contents.set_aside = [*contents.set_aside, edit][-MAX_SET_ASIDE:]

    def _would_change(self, edit: Edit) -> list[str]:
        return self.drawing.differences(self.drawing.with_edits(edit.configured, edit.edited))

    def _take_stock(self) -> None:
        set_aside = self.store.contents.set_aside
        self.revision = max(self.revision + 1, time.time_ns() // 10**6)
        self.edited = self.drawing.differences(self.configured)
        self.offer = self._would_change(set_aside[-1]) if set_aside else None

    async def _save(self) -> None:
        self._take_stock()
        await self.store.save()
