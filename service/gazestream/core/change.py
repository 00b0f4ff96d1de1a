"""What a running stream keeps when its settings change.

Its clock, its health and the fixation in progress always go on. Beyond those:

- Another model starts the words and the decision afresh.
- Another field of view does too, since words are spelled in degrees. Gaze stays where it is on
  the screen.
- Other rules keep the attention timers and alerts. A control that is still there, by its name or
  its shape, keeps the look in progress, and does not fire again for a look that has fired.
"""

from collections.abc import Iterable
from typing import NamedTuple

from gazestream.core.jit import Array, Record
from gazestream.core.pipeline import NAMES
from gazestream.core.rules.carry import Outline, carry_rules, rescale_rules, zones_now
from gazestream.core.samples import Fov
from gazestream.core.signal.fixations import rescale_detector
from gazestream.core.signal.zones import LOST
from gazestream.core.station import Station

UNLISTED = "\0"
"""Stands for any zone whose name neither the rules nor the model know."""


class Basis(NamedTuple):
    """What the numbers in a stream's state refer to. A checkpoint keeps it beside them."""

    model: str
    """Its fingerprint."""
    symbols: tuple[str, ...]
    fov: Fov
    rules: Outline


def basis(station: Station, fov: Fov) -> Basis:
    model = station.model
    return Basis(model.fingerprint.hex(), model.card.encoding.zones, fov, station.outline)


def carry_over(states: Array, before: Basis, station: Station, fov: Fov, zone: object) -> bool:
    """Make the state fit new settings. `zone` is the last name that came, if it is known.

    True if the classifier has started afresh, and so needs an empty ring of words.
    """
    state, after = states[0], basis(station, fov)
    afresh = (before.model, before.fov) != (after.model, after.fov)
    if before.fov != fov:
        across, down = fov.width / before.fov.width, fov.height / before.fov.height
        rescale_detector(state["detector"], across, down)
        rescale_rules(states["rules"], across, down)
    moved = zones_now(before.rules, after.rules)
    if before.rules != after.rules:
        state["glance"]["zone"] = moved(state["glance"]["zone"])
    carry_rules(states["rules"], before.rules, after.rules, station.plan(fov)[0])
    if afresh:
        states["classifier"] = 0
        state["classifier"]["zone"] = -1
        state["started_at"] = state["predicted_at"] = state["clock"]["now"]
    if state["named"]:
        _recode_names(state, before, station, zone)
    return afresh


def zone_symbols(station: Station) -> Iterable[int]:
    """The model's symbol for loss, for gaze in no zone, and for each zone of the rules."""
    return map(station.zone_symbol, ["", UNLISTED, *(zone.name for zone in station.followed)])


def _recode_names(state: Record, before: Basis, station: Station, last: object) -> None:
    """A name holds until the next sample, so those that the clock has must take the new codes."""
    clock = state["clock"]
    newest = "held" if clock["holding"] else "sample"
    for key in ("sample", "held"):
        known = key == newest and last is not None
        clock[key]["zone"] = station.zone_code(last if known else _name(clock[key]["zone"], before))
    symbol, zone = divmod(clock["sample"]["zone"], NAMES)
    state["classifier"]["zone"], state["rules"]["zone"] = symbol - 1, zone + LOST


def _name(code: int, before: Basis) -> str:
    symbol, zone = code // NAMES - 1, code % NAMES + LOST
    if 0 <= zone < len(before.rules.zones):
        return before.rules.zones[zone].name
    return "" if zone == LOST else (*before.symbols, UNLISTED)[min(symbol, len(before.symbols))]
