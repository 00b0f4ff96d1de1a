"""A stream's settings as one immutable value, in the form that the kernel needs."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial

from gazestream.core.classify.channels import Encoding
from gazestream.core.classify.model import Model
from gazestream.core.jit import Array
from gazestream.core.pipeline import NAMES
from gazestream.core.rules.carry import Outline, outline
from gazestream.core.rules.plan import Rules
from gazestream.core.samples import CABIN_FOV, DEFAULT_FOV, Fov, Samples, Setup
from gazestream.core.signal.correction import Correction
from gazestream.core.signal.shapes import Screen, View
from gazestream.core.signal.zones import LOST, Command, Zone
from gazestream.core.trials.layout import Layout

NO_MODEL = Model.untrained(Encoding(channels=(), span=1))
NO_MODEL.packed["span"] = 0


@dataclass(frozen=True, eq=False)
class Station:
    """What the streams of one kind of station share. Without a model, they give no predictions."""

    model: Model = NO_MODEL
    rules: Rules = field(default_factory=Rules)
    fov: Fov | None = None
    """This and `setup` override what a source says of itself."""
    setup: Setup | None = None
    screen: Screen | None = None
    explain: bool = False
    correction: Correction | None = None

    @cached_property
    def plan(self) -> Callable[..., Array]:
        """The rules, packed for a field of view and perhaps a stimulus."""
        return lru_cache(64)(lambda fov, stimulus=None: self.rules.plan(fov, self.screen, stimulus))

    @cached_property
    def followed(self) -> tuple[Zone, ...]:
        return self.rules.followed

    @cached_property
    def commands(self) -> list[Command]:
        return self.rules.commands

    @cached_property
    def watches(self) -> bool:
        return self.rules.watches

    @cached_property
    def layouts(self) -> Callable[[Fov], Callable[[str | None], Layout]]:
        """For a field of view, and then a stimulus, all the zones that there are."""
        zones = self.rules.zones

        def for_view(fov: Fov) -> Callable[[str | None], Layout]:
            view = View(fov, self.screen)
            if in_pixels := [zone for zone in zones if zone.unit == "px"]:
                view.corners(in_pixels[0])  # fail now, not when its stimulus is shown
            return lru_cache(256)(partial(Layout, zones, view))

        return lru_cache(64)(for_view)

    @cached_property
    def has_unfollowed(self) -> bool:
        """Whether a fixation may lie in a zone that the kernel does not know."""
        return len(self.followed) < len(self.rules.zones)

    @cached_property
    def acting_stimuli(self) -> frozenset[str | None]:
        """Those that bring zones which the kernel follows."""
        names = {zone.name.casefold() for zone in self.followed}
        zones = (zone for zone in self.rules.zones if zone.name.casefold() in names)
        return frozenset(zone.stimulus for zone in zones if zone.stimulus)

    @cached_property
    def on_screen(self) -> Callable[[Screen], "Station"]:
        """The same settings with this size of screen."""
        return lru_cache(16)(lambda screen: replace(self, screen=screen))

    def view(self, source: Fov | None = None) -> View:
        return View(self.field_of_view(source), self.screen)

    @cached_property
    def outline(self) -> Outline:
        return outline(self.rules)

    @cached_property
    def zone_code(self) -> Callable[[object], int]:
        """A zone's name as the one number that the kernel takes."""

        def code(name: object) -> int:
            text = name if isinstance(name, str) else "" if _missing(name) else str(name)
            return self.rules.zone_index(text) - LOST + NAMES * (self.zone_symbol(text) + 1)

        return lru_cache(1024)(code)

    def zone_symbol(self, name: str) -> int:
        """The model's symbol for a zone, or -1 for loss. Zones that it does not know share one."""
        name, known = name.strip().casefold(), self.model.card.encoding.zones
        return -1 if not name else known.index(name) if name in known else len(known)

    def field_of_view(self, source: Fov | None) -> Fov:
        return Fov(*(self.fov or source or self.model.card.fov or self._unstated_fov))

    @cached_property
    def _unstated_fov(self) -> Fov:
        return CABIN_FOV if any(zone.role == "road" for zone in self.rules.zones) else DEFAULT_FOV

    def corrected(self, samples: Samples, source: Fov | None = None) -> Samples:
        """Gaze where the engine takes it to be. Never push this: a stream corrects by itself."""
        if self.correction is None or samples.zone is not None:
            return samples
        samples = samples.with_positions(self.field_of_view(source))
        assert samples.x is not None and samples.y is not None
        x, y = self.correction.apply(samples.x, samples.y)
        return replace(samples, x=x, y=y)

    def mismatch(self, source: Setup | None) -> str | None:
        """Why the model does not fit a source of this kind, and which shipped model does."""
        card = self.model.card
        drawn = {zone.name.casefold() for zone in self.followed if zone.drawn}
        if not card.classes or source == card.setup == "zones":
            return None
        if source == "zones":
            cause = "the model needs positions, but the source gives zones"
        elif card.encoding.zones and not drawn & set(card.encoding.zones):
            cause = "the model needs its zones, but the config draws none of them"
        elif source and card.setup not in (None, "zones", source):
            cause = f"the model is for a {card.setup} tracker, but the source is {source}"
        else:
            return None
        name = "driver" if source == "zones" else "general"
        return f"gets no labels: {cause}; use --model {name}, or train your own"


def _missing(name: object) -> bool:
    """Whether this is None, NaN or pandas' NA, none of which is plainly equal to itself."""
    return name is None or str(name == name) != "True"
