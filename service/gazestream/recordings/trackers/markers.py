"""From an experiment's markers to trials. Files and live LSL streams share this."""

import json
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gazestream.core.samples import Array

PLAIN, WORDED, STATED = range(3)
"""How clearly a marker means a trial: as a bare name, as in `trial_start`, or by a convention."""
MAX_NAME = 200

_STIMULUS = re.compile(
    r"!V (?:IMGLOAD (?:FILL|TOP_LEFT|CENTER) |TRIAL_VAR (?:image|picture|stim\w*) )"
    r"(?:.*[/\\])?(.+?)(?: -?\d+){0,4}",
    re.IGNORECASE,
)
_START = re.compile(r"(?:trial[ _-]?(?:start|begin)|(?:start|begin)[ _-]?trial)(?:[ _:=-]+(.*))?")
_END = re.compile(r"(?:trial[ _-]?(?:end|stop)|(?:end|stop)[ _-]?trial)(?:[ :=].*|[_-]\d+)?")
_MEDIA = re.compile(r"\.(png|jpe?g|bmp|gif|tiff?|svg|webp|mp4|avi|mov|wmv)$", re.IGNORECASE)


class Marker(NamedTuple):
    trial: str | None
    """An empty name ends the trial, and None leaves it as it is."""
    stimulus: str = ""
    rank: int = STATED
    t: float | None = None
    """On the gaze's clock, if the marker itself states it."""


_NEXT = "\0"
"""In place of a name: the trial gets the next number."""


@lru_cache(maxsize=256)
def parse_marker(text: str) -> Marker | None:
    """What one marker says of trials, if anything."""
    text = unicodedata.normalize("NFC", text)
    if text.lstrip().startswith("{"):
        return _from_json(text)
    text = " ".join(text[: 5 * MAX_NAME].split()).removeprefix("# Message: ")
    word, _, rest = text.partition(" ")
    if word.upper() == "TRIALID":
        return Marker(rest[:MAX_NAME] or _NEXT)
    if word.upper() == "TRIAL_RESULT":
        return Marker("")
    if found := _STIMULUS.fullmatch(text):
        return Marker(None, found[1][:MAX_NAME], PLAIN)
    if found := _START.fullmatch(text.lower()):
        return Marker(text[-len(found[1]) :][:MAX_NAME] if found[1] else _NEXT, "", WORDED)
    if _END.fullmatch(text.lower()):
        return Marker("", "", WORDED)
    if text.lower() in ("", "end", "stop"):
        return Marker("", "", PLAIN)
    return None if text[0] in "!#" else Marker(text[:MAX_NAME], text[:MAX_NAME], PLAIN)


def parse_value(value: str | float) -> Marker | None:
    """The same for a sample of an LSL stream, which may be a trigger code. Code 0 ends a trial."""
    text = value if isinstance(value, str) else f"{value:.10g}"
    return parse_marker("" if text == "0" else text)


def _from_json(text: str) -> Marker | None:
    with suppress(ValueError, RecursionError, OverflowError):
        keys = json.loads(text)
        if "trial" in keys or "stimulus" in keys:
            names = (keys.get(key) for key in ("trial", "stimulus"))
            trial, stimulus = ("" if name is None else str(name)[:MAX_NAME] for name in names)
            t = float(keys["t"]) if isinstance(keys.get("t"), int | float) else np.nan
            return Marker(trial, stimulus, STATED, t if np.isfinite(t) else None)
    return None


class CurrentTrial:
    """Follows the markers of one source.

    Once it has started a trial in a clearer way, vaguer markers no longer count: an experiment
    that sends `TRIALID 3` does not start a trial with `keypress`.
    """

    def __init__(self, rank: int = PLAIN) -> None:
        self.rank, self.trial, self.stimulus, self._count = rank, "", "", 0

    def take(self, marker: Marker) -> bool:
        """Whether the marker changed `trial` or `stimulus`."""
        before = self.trial, self.stimulus
        if marker.trial is not None and marker.rank >= self.rank:
            self.trial, self.stimulus = marker.trial, marker.stimulus
            if self.trial or self.stimulus:
                self.rank, self._count = marker.rank, self._count + 1
            if self.trial == _NEXT:
                self.trial = str(self._count)
        elif marker.trial is None or _MEDIA.search(marker.stimulus):
            self.stimulus = marker.stimulus
        return (self.trial, self.stimulus) != before


class Timeline:
    """The trials of a whole recording, from markers that each have a place: a time or a line."""

    def __init__(self, markers: Iterable[tuple[float, Marker]], rank: int = PLAIN) -> None:
        markers = sorted(markers, key=lambda pair: pair[0])
        ranks = [marker.rank for _, marker in markers if marker.trial or marker.stimulus]
        trials, places, names = CurrentTrial(max([rank, *ranks])), [], [("", "")]
        for place, marker in markers:
            if not trials.take(marker):
                continue
            if marker.rank == PLAIN and trials.trial and names[-1] == (trials.trial, ""):
                names.pop()  # a trial's first picture is often named after it has begun
            else:
                places.append(place)
            names.append((trials.trial, trials.stimulus))
        self._places, self._names = np.array(places, float), np.array(names, object)

    def at(self, places: Array) -> tuple[Array | None, Array | None]:
        """The trial and the stimulus at each place. None for one that no marker names."""
        if not len(self._places):
            return None, None
        index = np.searchsorted(self._places, places, side="right")
        trial, stimulus = (names[index] if any(names) else None for names in self._names.T)
        return trial, stimulus
