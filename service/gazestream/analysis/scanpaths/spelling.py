"""Recordings as strings of symbols: step 1 of Geisler et al. (2020)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gazestream.analysis.scanpaths.areas import area_names, find_areas
from gazestream.analysis.symbols import Symbols
from gazestream.core.samples import DEFAULT_FOV, Array, Fov
from gazestream.core.scanpath import find_fixations
from gazestream.errors import GazestreamError, about
from gazestream.model.windows import steady
from gazestream.recordings import Recording
from gazestream.recordings.trials import stimulus_of

RUN_S = 0.1
MAX_REPEATS = 3
MAX_SYMBOLS = 4096


@dataclass(frozen=True)
class Scanpaths:
    strings: list[Array]
    """For each recording, indices into `alphabet`."""
    alphabet: list[str]
    points: list[Array]
    """For each recording, the x and y of its fixations, if they were looked for."""
    description: str
    """For a paper's methods."""
    fov: Fov = DEFAULT_FOV
    left_out: float = 0.0
    """The share of fixations that lay in no area."""

    def texts(self) -> list[str]:
        """A character for each symbol, as string algorithms want it."""
        return [string.astype("<u4").tobytes().decode("utf-32-le") for string in self.strings]

    def spell(self, symbols: Sequence[int] | Array, between: str = " → ") -> str:
        letters = all(len(name) == 1 for name in self.alphabet)
        return ("" if letters else between).join(self.alphabet[i] for i in symbols)


def fov_of(recording: Recording) -> Fov:
    return recording.fov or DEFAULT_FOV


def fixations_of(recording: Recording) -> Array:
    with about(recording.name):
        return find_fixations(recording.samples, fov_of(recording))


def split_runs(symbols: Array) -> tuple[Array, Array]:
    """Where each run of one symbol starts, and its length."""
    starts = np.flatnonzero(np.r_[True, symbols[1:] != symbols[:-1]][: len(symbols)])
    return starts, np.diff(starts, append=len(symbols))


def collapse(symbols: Array) -> Array:
    """AABCD becomes ABCD."""
    return symbols[split_runs(symbols)[0]]


def reduce_runs(symbols: Array, lengths: Array, factor: float) -> Array:
    """Drop the runs shorter than `factor`, divide the others by it, and cut to three in a row."""
    repeats = np.minimum(lengths / factor + 1e-6, MAX_REPEATS).astype(int) * (symbols >= 0)
    string = np.repeat(symbols, repeats)
    starts, lengths = split_runs(string)
    return np.repeat(string[starts], np.minimum(lengths, MAX_REPEATS))


def to_scanpaths(recordings: Sequence[Recording], symbols: Symbols) -> Scanpaths:
    if not recordings:
        raise GazestreamError("there are no scanpaths")
    positions = [recording for recording in recordings if recording.samples.zone is None]
    if positions and not (symbols.grid or symbols.drawn):
        raise GazestreamError(f"{positions[0].name} has positions, which need zones or a grid")
    if 0 < len(positions) < len(recordings) and not symbols.drawn:
        raise GazestreamError(
            f"{positions[0].name} has positions, but others name their zones; "
            "draw those zones in a config, so that all share their symbols"
        )
    names = area_names(symbols.zones, symbols.grid) + symbols.saccades if positions else []
    alphabet, strings, points, left_out = _Alphabet(names), [], [], 0
    for recording in recordings:
        recording, fixations = steady(recording) if recording.timed else recording, np.empty((0, 4))
        if recording.samples.zone is not None:
            string = _from_zone_names(recording, symbols, alphabet)
        elif symbols.runs:
            string = _from_runs(recording, symbols)
        else:
            fixations = fixations_of(recording)
            string, missed = _from_fixations(fixations, recording, symbols)
            left_out += missed
        strings.append(string.astype(np.uint16))
        points.append(fixations[:, 2:])
    if not positions:  # sort the alphabet, so that the order of the recordings does not matter
        ranks = np.argsort(np.argsort(names)).astype(np.uint16)
        strings, names = [ranks[string] for string in strings], sorted(names)
    timed = any(recording.timed for recording in recordings)
    share, fov = left_out / max(sum(map(len, points)), 1), fov_of((positions or recordings)[0])
    return Scanpaths(strings, names, points, symbols.describe(bool(positions), timed), fov, share)


class _Alphabet:
    """Gives each named zone a symbol. Letters keep their case; other names ignore it."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.known = {name.casefold(): i for i, name in reversed(list(enumerate(names)))}

    def symbol(self, name: str, letter: bool) -> int:
        name = name.strip()
        key = name.swapcase() if letter else name.casefold()
        if key and key not in self.known:
            if len(self.names) == MAX_SYMBOLS:
                raise GazestreamError(f"the zones have over {MAX_SYMBOLS:,} names, the limit")
            self.known[key] = len(self.names)
            self.names.append(name)
        return self.known.get(key, -1)


def _from_zone_names(recording: Recording, symbols: Symbols, alphabet: _Alphabet) -> Array:
    """A symbol for each letter, or for each glance."""
    assert recording.samples.zone is not None
    if symbols.saccades or (not recording.timed and (symbols.runs or symbols.duration)):
        lacks = "positions, which saccade symbols" if symbols.saccades else "times, which durations"
        raise GazestreamError(f"{recording.name} has no {lacks} need")
    names, t = recording.samples.zone.tolist(), recording.samples.t
    codes = {name: alphabet.symbol(name, not recording.timed) for name in dict.fromkeys(names)}
    string = np.fromiter(map(codes.__getitem__, names), np.int16, len(names))
    if not recording.timed:
        return string[string >= 0]
    starts = split_runs(string)[0]
    glances, seconds = string[starts], np.diff(t[starts], append=t[-1:]).clip(0)
    if symbols.runs:
        return reduce_runs(glances, seconds, RUN_S)
    return np.repeat(glances, _repeats(glances, seconds, symbols))


def _areas(points: Array, recording: Recording, symbols: Symbols) -> Array:
    zones, stimulus = symbols.zones, stimulus_of(recording)
    return find_areas(points, zones, symbols.grid, symbols.grow, fov_of(recording), stimulus)


def _from_runs(recording: Recording, symbols: Symbols) -> Array:
    samples = recording.samples.with_positions(fov_of(recording))
    points = np.column_stack((samples.x, samples.y))  # type: ignore[arg-type]
    areas = _areas(points, recording, symbols)
    steps = np.diff(samples.t)
    # The interval is a mean and not a median, because a tracker may stamp its samples in bursts.
    usual = steps[steps <= max(RUN_S, 2.5 * np.median(steps))] if len(steps) else steps
    interval = usual.mean() if usual.sum() > 0 else RUN_S
    # A hole in time ends a run, as lost tracking does.
    areas = np.insert(areas, np.flatnonzero(steps > max(RUN_S, 2.5 * interval)) + 1, -1)
    starts, lengths = split_runs(areas)
    return reduce_runs(areas[starts], lengths, max(int(RUN_S / interval + 0.55), 1))


def _from_fixations(fixations: Array, recording: Recording, symbols: Symbols) -> tuple[Array, int]:
    """The string, and how many fixations lay in no area."""
    areas = _areas(fixations[:, 2:], recording, symbols)
    fixations, areas, missed = fixations[areas >= 0], areas[areas >= 0], int((areas < 0).sum())
    repeats = _repeats(areas, fixations[:, 1] - fixations[:, 0], symbols)
    string = np.repeat(areas, repeats)
    if not symbols.saccades:
        return string, missed
    dx, dy = (np.diff(fixations[:, 2:], axis=0) * fov_of(recording)).T
    sectors = symbols.saccade_directions
    direction = np.rint(np.arctan2(dy, dx) / (2 * np.pi) * sectors).astype(int) % sectors
    kinds = np.searchsorted(symbols.saccade_sizes, np.hypot(dx, dy)) * sectors + direction
    first = len(area_names(symbols.zones, symbols.grid))
    return np.insert(string, np.cumsum(repeats)[:-1], first + kinds), missed


def _repeats(areas: Array, seconds: Array, symbols: Symbols) -> Array:
    times = seconds / (symbols.duration or np.inf) + 1e-6
    return times.clip(1, MAX_REPEATS).astype(int) * (areas >= 0)
