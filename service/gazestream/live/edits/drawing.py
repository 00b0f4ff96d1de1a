"""The part of the rules that a page may edit, and changes to it."""

from collections.abc import Iterator, Sequence
from typing import Generic, Self, TypeVar

from pydantic import Field

from gazestream.core.rules.gestures import Gesture
from gazestream.core.rules.plan import Rules
from gazestream.core.signal.zones import Command, Table, Zone
from gazestream.errors import GazestreamError

WIRING = ("topic", "payload", "state_topic", "state_key", "action")
"""What a command does. Only the config sets this, under the command's name."""

Item = TypeVar("Item", Zone, Gesture)


class Swap(Table, Generic[Item]):
    """One zone or gesture as the user saw it, and as they want it. None is "not there"."""

    before: Item | None = None
    after: Item | None = None
    place: int | None = Field(default=None, ge=0)
    """Where a new one goes in the list. By default, last."""


class Change(Table):
    zones: tuple[Swap[Zone], ...] = ()
    gestures: tuple[Swap[Gesture], ...] = ()


class Drawing(Table):
    """Zones and gestures, without their wiring."""

    zones: tuple[Zone, ...] = ()
    gestures: tuple[Gesture, ...] = ()

    @classmethod
    def of(cls, rules: Rules) -> Self:
        return cls(zones=_unwired(rules.zones), gestures=_unwired(rules.gestures))

    def changed(self, change: Change) -> "Drawing":
        """Refuses a change to anything that is no longer as the user saw it."""
        return Drawing(
            zones=_swapped(self.zones, change.zones),
            gestures=_swapped(self.gestures, change.gestures),
        )

    def with_edits(self, original: "Drawing", edited: "Drawing") -> "Drawing":
        """This drawing, after all that was done to `original` to make `edited`."""
        return Drawing(
            zones=tuple(_redone(self.zones, original.zones, edited.zones)),
            gestures=tuple(_redone(self.gestures, original.gestures, edited.gestures)),
        )

    def differences(self, other: "Drawing") -> list[str]:
        """The names of what only one of the two has, or what they have differently."""
        unlike = {*self.zones, *self.gestures} ^ {*other.zones, *other.gestures}
        return sorted({item.name for item in unlike})

    def rules(self, configured: Rules) -> Rules:
        """The config's rules with this drawing, and each command wired as the config has it."""
        wiring = {command.name: wiring_of(command) for command in configured.commands}
        zones = [z.model_copy(update=wiring.get(z.name)) if z.dwell else z for z in self.zones]
        gestures = [g.model_copy(update=wiring.get(g.name)) for g in self.gestures]
        return Rules.model_validate(dict(configured) | {"zones": zones, "gestures": gestures})


def wiring_of(command: Command) -> dict[str, str]:
    return {key: value for key in WIRING if (value := getattr(command, key)) is not None}


def _unwired(items: Sequence[Item]) -> tuple[Item, ...]:
    return tuple(item.model_copy(update=dict.fromkeys(WIRING)) for item in items)


def _swapped(items: Sequence[Item], swaps: Sequence[Swap[Item]]) -> tuple[Item, ...]:
    places = {item: place for place, item in enumerate(items)}
    result: list[Item | None] = list(items)
    for swap in swaps:
        if swap.after and (keys := wiring_of(swap.after)):
            raise GazestreamError(f"{swap.after.name!r}: {min(keys)} is set in the config only")
        if swap.before and swap.before not in places:
            cause = f"{swap.before.name!r} has been changed on another page meanwhile"
            raise GazestreamError(f"{cause}, so this change was not made")
        if swap.before:
            result[places.pop(swap.before)] = swap.after
    kept = [item for item in result if item]
    for swap in swaps:
        if swap.after and not swap.before:
            kept.insert(len(kept) if swap.place is None else min(swap.place, len(kept)), swap.after)
    return tuple(kept)


def _redone(
    items: Sequence[Item], original: Sequence[Item], edited: Sequence[Item]
) -> Iterator[Item]:
    untouched = set(original) & set(edited)
    removed = {_identity(item) for item in original if item not in untouched}
    added = {_identity(item): item for item in edited if item not in untouched}
    for item in items:
        if _identity(item) in added:
            yield added.pop(_identity(item))
        elif _identity(item) not in removed:
            yield item
    yield from added.values()


def _identity(item: Command) -> tuple[str, str | None]:
    """Zones of different stimuli may share a name."""
    return item.name.casefold(), item.stimulus if isinstance(item, Zone) else None
