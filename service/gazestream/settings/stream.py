"""The settings that can differ from stream to stream."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_serializer, model_validator
from pydantic_settings import NoDecode

from gazestream.core.classify.model import Degrees, Model
from gazestream.core.rules.plan import Rules
from gazestream.core.samples import Fov, Setup
from gazestream.core.signal.correction import Correction
from gazestream.core.signal.zones import Table
from gazestream.core.station import Station
from gazestream.model.file import DEFAULT_MODEL
from gazestream.sizes import parse_size


def _size(unit: str) -> BeforeValidator:
    def parse(value: Any) -> Any:
        if isinstance(value, str) and not (value := parse_size(value)):
            raise ValueError(f"expected width x height in {unit}")
        return value

    return BeforeValidator(parse)


def _six_numbers(value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != len(Correction._fields):
        raise ValueError("expected the six numbers that `gazestream calibrate` prints")
    return value


Pixels = Annotated[float, Field(ge=1, le=1e6)]
FovSize = Annotated[tuple[Degrees, Degrees] | None, _size("degrees, such as 47.7x28"), NoDecode]
ScreenSize = Annotated[tuple[Pixels, Pixels] | None, _size("pixels, such as 1920x1080"), NoDecode]


class StreamSettings(Table):
    """A config has the keys of `rules` beside the others."""

    model: str = DEFAULT_MODEL
    fov: FovSize = None
    screen: ScreenSize = None
    setup: Setup | None = None
    markers: str | None = Field(default=None, max_length=256)
    """A pattern for the names of the LSL marker streams that mark its trials. Empty is none."""
    explain: bool = False
    correction: Annotated[Correction, BeforeValidator(_six_numbers)] | None = None
    rules: Rules = Rules()

    @model_validator(mode="before")
    @classmethod
    def _gather_rules(cls, keys: Any) -> Any:
        if not isinstance(keys, dict) or "rules" in keys:
            return keys
        rules = {key: value for key, value in keys.items() if key in Rules.model_fields}
        return {key: value for key, value in keys.items() if key not in rules} | {"rules": rules}

    @model_serializer(mode="wrap")
    def _spread_rules(self, dump: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
        keys = dump(self)
        rules = keys.pop("rules", {})
        return keys | rules

    def station(self, model: Model) -> Station:
        fov = Fov(*self.fov) if self.fov else None
        return Station(
            model, self.rules, fov, self.setup, self.screen, self.explain, self.correction
        )

    def overlaid(self, table: dict[str, Any]) -> dict[str, Any]:
        """The keys of a stream's table, with these settings wherever it gives none."""
        keys = {key: getattr(self, key) for key in StreamSettings.model_fields if key != "rules"}
        keys |= dict(self.rules)
        if isinstance(zones := table.get("zones"), list):  # a gesture needs all of its zones
            names = {str(zone.get("name")).casefold() for zone in zones if isinstance(zone, dict)}
            keys["gestures"] = [
                g for g in self.rules.gestures if names >= set(map(str.casefold, g.zones))
            ]
        for key, value in table.items():
            both = isinstance(value, dict) and isinstance(keys.get(key), Table)
            keys[key] = dict(keys[key]) | value if both else value
        return keys
