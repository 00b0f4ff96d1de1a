"""Guessing the `--columns` of an unknown table from its names and its first values."""

import re
from typing import NamedTuple

import numpy as np

from gazestream.recordings.trackers import units
from gazestream.recordings.trackers.names import Names

_GENERAL = (
    "expected t,x,y or t,yaw,pitch or t,zone or a tracker's export. Name other columns and their "
    "units, as in --columns t=time:ms,x=gx:px,y=gy:px"
)
_TIME = re.compile(r"time|stamp|clock|\b(t|ts|ms|msec|sec|seconds|tick|ticks|zeit|temps)\b")
_PARTNERS = {
    "x": "y", "h": "v", "horizontal": "vertical", "horiz": "vert", "hor": "ver",
    "yaw": "pitch", "azimuth": "elevation", "heading": "pitch",
}  # fmt: skip
_ANGLE = re.compile(r"\b(yaw|azimuth|heading|angles?|deg|degrees|dva|rads?|radians)\b|°")
_GAZE = re.compile(r"gaze|\b(por|pog|regard|screen|point|pred|display|look|forward|combined)")
_NO_GAZE = re.compile(
    r"pupil|origin|\b(head|mouse|cursor|target|stim|fix|vel|acc|dia|cam|face|center|centre|cr"
    r"|landmark|lmk|size|offset|error|res|gyro|rot|pose|box|sac|t\b)"
)
_EYE = re.compile(r"\b(left|l)\b")
_FLAG = re.compile(r"valid|\b(ok|found|tracked|success)\b")
_ZONE = re.compile(r"\b(aoi|roi|zone|area|region|glance)\b")
_OTHERS = {
    "subject": re.compile(r"(participant|subj|subject|sub|pid|person)( (id|name|nr|number))?"),
    "trial": re.compile(r"trial( (id|index|nr|number|no|num))"),
    "stimulus": re.compile(r"(stimulus|stim|image|media|picture)( (id|name|file))?"),
}


class _Pair(NamedTuple):
    score: float
    x: int
    y: int


def advice(names: Names, rows: list[list[str]]) -> str:
    """How to read a table with these columns and first rows, for the message that refuses it."""
    with np.errstate(all="ignore"):
        line = _Guess(names, rows).options() if rows else None
    if not line:
        return _GENERAL
    notes = ["your screen's size"] * ("--screen" in line)
    notes += ["a minus before any column that does not grow to the right, up or ahead"] * (
        "yaw=" in line or "direction=" in line
    )
    wording = f", with {' and '.join(notes)}" if notes else ""
    return f"no known tracker writes that. If this guess is right, add it{wording}:\n  {line}"


def _words(name: str) -> str:
    """`leftGazeX_px` as `left gaze x px`, and `gx` as `g x`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).lower()
    words = " ".join(re.findall(r"[^\W_]+|°", name))
    words = re.sub(
        r"\b(\w{1,9}?)([xyz])\b(?<!\bpx)(?<!dex)(?<!pix)(?<!\bmax)(?<!ity)", r"\1 \2", words
    )
    return re.sub(
        r"\b([xy])(?=(pos|coord|norm|pix|px|deg|raw|gaze|left|right|[lrpt]\b))", r"\1 ", words
    )


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return {"true": 1.0, "false": 0.0}.get(cell.strip().lower(), np.nan)


class _Guess:
    def __init__(self, names: Names, rows: list[list[str]]) -> None:
        self.names, self.words = names, [_words(name) for name in names.given[:1000]]
        self.cells = [
            [row[i] if i < len(row) else "" for row in rows] for i in range(len(self.words))
        ]
        self.values = [np.array(list(map(_number, cells))) for cells in self.cells]

    def options(self) -> str | None:
        clock = self._clock()
        gaze = clock and (self._gaze(clock[0]) or self._zone())
        if not clock or not gaze:
            return None
        keys = [f"t={self._name(clock[0])}{clock[1]}", *gaze]
        for key, pattern in _OTHERS.items():
            found = [i for i, words in enumerate(self.words) if pattern.fullmatch(words)]
            if found and self.names.find(key) is None:
                keys.append(f"{key}={self._name(found[0])}")
        text = ",".join(keys)
        text = text if re.fullmatch(r"[\w=,:+.#-]+", text) else f'"{text}"'
        return f"--columns {text}" + " --screen 1920x1080" * (":px" in text)

    def _name(self, place: int) -> str:
        """By its place, if its name would mean something to `--columns` or to a shell."""
        name = self.names.given[place]
        plain = re.fullmatch(r"\w[\w .\[\]()/°-]*", name) and self.names.find(name) == place
        return name if plain and not self.names.repeated(place) else f"#{place + 1}"

    def _clock(self) -> tuple[int, str] | None:
        """The column that rises most like a tracker's clock, and its unit."""
        found = []
        for place, (words, values) in enumerate(zip(self.words, self.values, strict=True)):
            t, named = values[np.isfinite(values)], bool(_TIME.search(words))
            if sum(":" in cell for cell in self.cells[place]) > len(values) / 2:
                changes = len(set(self.cells[place])) / len(values)
                found.append((named + changes - 0.1, -place, ""))
            elif len(t) > len(values) / 2 and np.mean(np.diff(t) >= 0 if len(t) > 1 else 1) > 0.9:
                unit = self.names.unit(place)
                if unit not in units.PER_SECOND:
                    unit = units.likely_time_unit(t, list(units.PER_SECOND))
                counts = bool(re.search(r"frame|index|count|sample|row|\bid\b|^$", words))
                counts &= len(t) > 1 and bool((np.diff(t) == 1).all())
                score = named + len(np.unique(t)) / len(t) - 0.6 * counts
                found.append((round(score, 1), -place, f":{unit}"))
        score, place, suffix = max(found, default=(0, 0, ""))
        return (-place, suffix) if score > 0.3 else None

    def _varies(self, place: int) -> bool:
        values = self.values[place]
        return len(np.unique(values[np.isfinite(values)])) > min(2, len(values) // 4)

    def _pairs(self, clock: int) -> list[_Pair]:
        """Columns that may be x and y, the likeliest first."""
        places = {words: place for place, words in reversed(list(enumerate(self.words)))}
        pairs = []
        for x, words in enumerate(self.words):
            for across, down in _PARTNERS.items():
                partner = re.sub(rf"\b{across}\b", down, words)
                y = places.get(partner, places.get(re.sub(r"\b(left|right) ", "", partner)))
                if partner != words and y is not None:
                    score = 2.0 * bool(_GAZE.search(words)) - 4 * bool(_NO_GAZE.search(words))
                    score += 3 * self._varies(x) - 0.5 * bool(
                        re.search(r"\b(left|right|l|r)\b", words)
                    )
                    if (z := self._depth(x)) is not None:
                        score -= 0.5 if self._is_direction(x, y, z) else 3
                    pairs.append(_Pair(score, x, y))
        if not pairs and not any(self.words):
            free = [i for i in range(len(self.words)) if i != clock and self._varies(i)]
            free = [i for i in free if not (np.diff(self.values[i]) > 0).all()]
            pairs = [_Pair(0, *free[:2])] if len(free) > 1 else []
        return sorted(pairs, key=lambda pair: -pair.score)

    def _other(self, place: int, pattern: str, new: str) -> int | None:
        """The column whose name differs from this one's in one word."""
        words = re.sub(pattern, new, self.words[place])
        return (
            self.words.index(words) if words != self.words[place] and words in self.words else None
        )

    def _depth(self, x: int) -> int | None:
        return self._other(x, r"\bx\b", "z")

    def _is_direction(self, *places: int) -> bool:
        lengths = np.linalg.norm([self.values[place] for place in places], axis=0)
        return bool(np.count_nonzero(abs(lengths - 1) < 0.05) > np.count_nonzero(lengths > 0) / 2)

    def _with_right_eye(self, place: int) -> list[int]:
        right = self._other(place, r"\bleft\b", "right") or self._other(place, r"\bl\b", "r")
        return [place] if right is None else [place, right]

    def _gaze(self, clock: int) -> list[str]:
        if not (pairs := self._pairs(clock)):
            return []
        _, left_x, left_y = pairs[0]
        xs, ys = self._with_right_eye(left_x), self._with_right_eye(left_y)
        ys = (ys * 2)[: len(xs)]
        flags = self._flags(len(xs))
        if (z := self._depth(left_x)) is not None and self._is_direction(left_x, left_y, z):
            sign = "-" if np.nansum(self.values[z]) < 0 else ""
            zs = [sign + self._name(place) for place in self._with_right_eye(z)]
            axes = zip(map(self._name, xs), map(self._name, ys), zs, strict=False)
            return ["direction=" + "+".join(name for eye in axes for name in eye), *flags]
        x, y = (np.concatenate([self.values[place] for place in side]) for side in (xs, ys))
        x, y = units.some_tracked(*(side[np.isfinite(y) & (x != y)] for side in (x, y)))
        reach = units.reach(x, y) if len(x) else 0.0
        stated, negative = self.names.unit(left_x), 4 * np.sum((x < 0) | (y < 0)) > len(x)
        names = ["+".join(map(self._name, side)) for side in (xs, ys)]
        words = self.words[left_x]
        pixels = stated == "px" or bool(re.search(r"\b(px|pix)", words))
        if _ANGLE.search(words) or (not pixels and negative and units.FAR / 2 < reach < 30):
            radians = "rad" in words or ("deg" not in words and stated != "degrees" and reach < 1.2)
            unit = ":rad" if radians else ":deg"
            return [f"yaw={names[0]}{unit}", f"pitch={names[1]}{unit}", *flags]
        unit = ":percent" if stated == "percent" else ":px" if reach > units.FAR or pixels else ""
        origin = ["origin=center"] * bool(negative)
        return [f"x={names[0]}{unit}", f"y={names[1]}{unit}", *origin, *flags]

    def _flags(self, eyes: int) -> list[str]:
        """Only a flag that is mostly 1, or has Tobii's codes, is surely one of validity."""
        for place, words in enumerate(self.words):
            places = self._with_right_eye(place) if _EYE.search(words) else [place]
            one_eye = len(places) == 1 and re.search(r"\b(left|right|l|r)\b", words)
            if not _FLAG.search(words) or _NO_GAZE.search(words) or one_eye or len(places) > eyes:
                continue
            values = self.values[place][np.isfinite(self.values[place])]
            names = "+".join(map(self._name, places))
            if set(values) <= {0, 1} and 2 * values.sum() > len(values):
                return [f"valid={names}"]
            if {0, 4} <= set(values) <= {0, 1, 2, 3, 4}:
                return [f"validity={names}"]
        return []

    def _zone(self) -> list[str]:
        found = [place for place, words in enumerate(self.words) if _ZONE.search(words)]
        return [f"zone={self._name(place)}" for place in found[:1]]
