"""Labelled recordings, checked, and what follows from them: classes, window and words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gazestream.core.classify import alphabets
from gazestream.core.classify.channels import MAX_EDGES, WORDS, Encoding
from gazestream.core.events import MAX_CLASSES
from gazestream.core.rules.plan import Rules
from gazestream.core.samples import DEFAULT_FOV, Array, Fov, Setup
from gazestream.errors import GazestreamError
from gazestream.model.windows import duration, steady
from gazestream.recordings import Recording

WINDOW = 30.0
GENERAL_WINDOW = 20.0
MIN_WINDOW, MAX_WINDOW = 1.0, 600.0
SPAN = 5.0
"""Seconds of positions in one signature. The decision pools these over the window and beyond."""


@dataclass(frozen=True)
class Corpus:
    recordings: Sequence[Recording]
    window: float
    rules: Rules | None = None
    general: bool = False
    """Whether the model is for any tracker of positions, and not only for those of the data."""

    @classmethod
    def of(
        cls,
        recordings: Sequence[Recording],
        window: float | None,
        rules: Rules | None = None,
        general: bool = False,
    ) -> "Corpus":
        recordings = labelled(recordings)
        if window is None:
            seconds = [duration(recording.samples) for recording in recordings]
            if any(recording.timed for recording in recordings):
                usual = GENERAL_WINDOW if general else WINDOW
                window = float(np.clip(round(np.median(seconds), 1), MIN_WINDOW, usual))
            else:  # letters have no real times, so each scanpath is judged whole
                window = float(np.clip(max(seconds), MIN_WINDOW, MAX_WINDOW))
        if not MIN_WINDOW <= window <= MAX_WINDOW:
            raise GazestreamError(
                f"the window is {window:g} s; use {MIN_WINDOW:g} to {MAX_WINDOW:g}"
            )
        corpus = cls(recordings, window, rules, general)
        most = MAX_CLASSES // 2 if general else MAX_CLASSES  # each is mirrored too
        if not 2 <= len(corpus.classes) <= most:
            names = ", ".join(corpus.classes[:5])
            raise GazestreamError(
                f"a model needs 2 to {most} labels; found {len(corpus.classes)} ({names})"
            )
        kinds = _kinds(recordings)
        if general and "zones" in kinds:
            raise GazestreamError(f"a general model needs positions, but {kinds['zones']} is zones")
        if len(kinds) > 1 and not general:
            mixed = ", ".join(f"{name} is {kind}" for kind, name in kinds.items())
            advice = "" if "zones" in kinds else "; --general makes one for both"
            raise GazestreamError(f"one model is for one kind of source, but {mixed}{advice}")
        return corpus

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return tuple(sorted({recording.label or "" for recording in self.recordings}))

    @cached_property
    def labels(self) -> Array:
        return np.array([self.classes.index(r.label or "") for r in self.recordings])

    @cached_property
    def seconds(self) -> Array:
        return np.array([duration(recording.samples) for recording in self.recordings])

    @cached_property
    def setup(self) -> Setup | None:
        kind = next(iter(_kinds(self.recordings)))
        return None if kind == "positions" or self.general else kind  # type: ignore[return-value]

    @cached_property
    def fov(self) -> Fov:
        """What the model assumes for a source that states none."""
        usual = Counter(r.fov or DEFAULT_FOV for r in self.recordings).most_common(1)[0][0]
        return DEFAULT_FOV if self.general else Fov(*usual)

    @property
    def rate_hz(self) -> float:
        steps = np.concatenate([np.diff(r.samples.t[:1000]) for r in self.recordings])
        return round(float(1 / np.median(steps)), 1)

    @property
    def span(self) -> float:
        """Glances are too few to say much in a few seconds, so theirs is the whole window."""
        return self.window if self.setup == "zones" else min(SPAN, self.window)

    @cached_property
    def zones(self) -> tuple[str, ...]:
        """The zones that get a symbol: the commonest by name, or those that the rules draw."""
        if self.setup != "zones":
            followed = (self.rules or Rules()).followed
            return tuple(z.name.casefold() for z in followed if z.drawn and not z.stimulus)
        names = Counter(n for r in self.recordings for n in set(r.samples.zone))  # type: ignore[arg-type]
        common = sorted(names, key=lambda name: (-names[name], name))
        symbols = dict.fromkeys(name.strip().casefold() for name in common if name.strip())
        return tuple(sorted(list(symbols)[:MAX_EDGES]))

    def encoding(self, position: bool) -> Encoding:
        if self.general:
            return Encoding(channels=tuple(alphabets.scale_free()), span=self.span)
        channels = [] if self.setup == "zones" else alphabets.movement()
        channels += alphabets.position() * position
        if self.zones:
            room = WORDS - sum(channel.vocabulary for channel in channels)
            channels += alphabets.glances(len(self.zones), room)
        return Encoding(channels=tuple(channels), span=self.span, zones=self.zones)


def labelled(recordings: Sequence[Recording]) -> list[Recording]:
    """The recordings on steady clocks, once each is known to have a label and samples."""
    recordings = [steady(recording) for recording in recordings]
    for recording in recordings:
        if not recording.label or len(recording.samples) < 2:
            lack = "too few samples" if recording.label else "no label"
            raise GazestreamError(f"the recording {recording.name} has {lack}")
    if not recordings:
        raise GazestreamError("there are no recordings")
    return recordings


def _kinds(recordings: Sequence[Recording]) -> dict[str, str]:
    """A recording of each kind. Positions of no stated set-up go with any that is stated."""
    kinds: dict[str, str] = {
        "zones" if r.samples.zone is not None else r.setup or "positions": r.name
        for r in recordings
    }
    if kinds.keys() & {"screen", "head-mounted"}:
        kinds.pop("positions", None)
    return kinds
