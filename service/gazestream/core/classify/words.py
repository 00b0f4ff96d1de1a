"""Step 5: measures become symbols, and a ring of recent symbols gives each word's code in O(1)."""

import math
from operator import itemgetter

import numpy as np

from gazestream.core.classify.channels import (
    MAX_CHANNELS,
    MAX_EDGES,
    MAX_PARTS,
    MAX_PATTERNS,
    MAX_REACH,
    WORDS,
    Encoding,
    split_unit,
)
from gazestream.core.classify.dictionary import place
from gazestream.core.classify.tracks import BEAT, MEASURES, TRACKS, UNITS, unit_size
from gazestream.core.jit import Array, Record, record, scratch, step
from gazestream.core.vectors import LANES, count_below

Bins = tuple[float, ...] | int

PART = record(
    ("measure", "u1"),
    ("unit", "i1"),  # an index into UNITS, or -1 for the measure's own
    ("sectors", "u1"),  # 0 if it has edges
    ("first_edge", "u2"),
    ("last_edge", "u2"),
)
"""A way to bin one measure. The channels of a track that bin alike share it."""
CHANNEL = record(("parts", "u2", MAX_PARTS), ("factors", "u2", MAX_PARTS))
"""Its symbol is the sum of each part's bin times its factor."""
PATTERN = record(
    ("channel", "u1"), ("length", "u1"), ("alphabet", "u2"), ("base", "u2"), ("agos", "u1", 8)
)
_ALL_PARTS = MAX_CHANNELS * MAX_PARTS
SPELLING = record(
    ("wanted", "i8", len(TRACKS)),  # for each track, a bit for each measure that is used
    *[(key, "u2", len(TRACKS) + 1) for key in ("first_part", "first_channel", "first_pattern")],
    ("parts", PART, _ALL_PARTS),
    ("channels", CHANNEL, MAX_CHANNELS),
    ("patterns", PATTERN, MAX_CHANNELS * MAX_PATTERNS),
    ("edges", "f4", _ALL_PARTS * MAX_EDGES),  # each part's are padded to LANES with infinity
)
"""An encoding as flat lists, each sorted by track."""

SYMBOLS = ("symbols", "u2", (MAX_CHANNELS, MAX_REACH))
"""A ring for each channel. It holds symbol + 1, so that 0 is none."""

_BINS = record(("bins", "i4", _ALL_PARTS))
_UNKNOWN = -2 * WORDS
"""The bin of an unknown measure. It makes any symbol negative."""


def pack_spelling(spelling: Record, encoding: Encoding) -> None:
    bases = np.cumsum([0, *(channel.vocabulary for channel in encoding.channels)]).tolist()
    parts: list[tuple[str, Bins]] = []
    channels, patterns = 0, 0
    for track, name in enumerate(TRACKS):
        own = [
            pair for pair in zip(encoding.channels, bases, strict=False) if pair[0].track == name
        ]
        first, found = len(parts), []
        parts += dict.fromkeys(part for channel, _ in own for part in channel.bins.items())
        for channel, base in own:
            packed, sizes = spelling["channels"][channels], channel.sizes
            packed["parts"] = first  # with a factor of 0, where it has fewer parts
            for i, part in enumerate(channel.bins.items()):
                packed["parts"][i] = parts.index(part, first)
                packed["factors"][i] = math.prod(sizes[i + 1 :])
            for length in channel.lengths:
                for agos in channel.patterns(length):
                    found.append((channels, length, channel.alphabet, base, (agos + (0,) * 8)[:8]))
                base += channel.alphabet**length
            channels += 1
        for pattern in sorted(found, key=itemgetter(1)):  # so the processor can guess each length
            spelling["patterns"][patterns] = pattern
            patterns += 1
        for measure, unit in (split_unit(part) for part, _ in parts[first:]):
            spelling["wanted"][track] |= 1 << MEASURES.index(measure)
            spelling["wanted"][BEAT] |= 1 << MEASURES.index(unit) if unit else 0
        for key, end in ("part", len(parts)), ("channel", channels), ("pattern", patterns):
            spelling[f"first_{key}"][track + 1] = end
    _pack_parts(spelling, parts)


def _pack_parts(spelling: Record, parts: list[tuple[str, Bins]]) -> None:
    edges: list[float] = []
    for i, (name, bins) in enumerate(parts):
        (measure, unit), first = split_unit(name), len(edges)
        if not isinstance(bins, int):
            edges += [*bins, *[math.inf] * (-len(bins) % LANES)]
        spelling["parts"][i] = (
            MEASURES.index(measure),
            UNITS.index(unit) if unit else -1,
            bins if isinstance(bins, int) else 0,
            first,
            len(edges),
        )
    spelling["edges"][: len(edges)] = edges


@step
def spell(
    spelling: Record, tracks: Array, index: int, symbols: Array, ring: Array, end: int
) -> int:
    """Write the words that a track's last point ends to the ring at `end`, and give the new end."""
    bins, values, newest = scratch(_BINS).bins, tracks[index].values, tracks[index].count
    for p in range(spelling.first_part[index], spelling.first_part[index + 1]):
        part = spelling.parts[p]
        value = values[part.measure]
        if part.unit >= 0:
            value /= unit_size(tracks[BEAT], part.unit)
        if value != value:
            bins[p] = _UNKNOWN
        elif part.sectors:
            bins[p] = int(value * part.sectors + 0.5) % part.sectors
        else:
            found, at = count_below(spelling.edges, part.first_edge, value), part.first_edge + LANES
            while at < part.last_edge:
                found += count_below(spelling.edges, at, value)
                at += LANES
            bins[p] = found
    for c in range(spelling.first_channel[index], spelling.first_channel[index + 1]):
        channel, symbol = spelling.channels[c], 0
        for i in range(MAX_PARTS):
            symbol += bins[channel.parts[i]] * channel.factors[i]
        symbols[c, newest & MAX_REACH - 1] = max(symbol + 1, 0)
    for p in range(spelling.first_pattern[index], spelling.first_pattern[index + 1]):
        word = spelling.patterns[p]
        code = word_code(symbols[word.channel], newest, word.agos, word.length, word.alphabet)
        ring[place(ring, end)] = word.base + code
        end += code >= 0
    return end


@step
def word_code(ring: Array, newest: int, agos: Array, length: int, alphabet: int) -> int:
    """The code of the word that a pattern reads from a ring of symbols + 1, or -1 at a 0."""
    code = 0
    for i in range(length):
        symbol = ring[(newest - agos[i]) & MAX_REACH - 1]
        if symbol == 0:
            return -1
        code = code * alphabet + symbol - 1
    return code
