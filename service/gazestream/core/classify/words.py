"""Step 5: measures become symbols, and a ring of recent symbols gives each word's code in O(1)."""

from gazestream.core.classify.channels import (
    MAX_CHANNELS,
    MAX_EDGES,
    MAX_PARTS,
    MAX_PATTERNS,
    MAX_REACH,
    Encoding,
    split_unit,
)
from gazestream.core.classify.tracks import BEAT, MEASURES, TRACKS, UNITS, unit_size
from gazestream.core.jit import Array, Record, record, step

PART = record(
    ("measure", "u2"),
    ("size", "u2"),  # the number of bins
    ("circle", "?"),
    ("unit", "i1"),  # an index into UNITS, or -1 for the measure's own
    ("edges", "f4", MAX_EDGES),
)
PATTERN = record(("base", "u2"), ("length", "u1"), ("agos", "u1", 8))
CHANNEL = record(
    ("alphabet", "i8"),
    ("part_count", "i8"),
    ("pattern_count", "i8"),
    ("patterns", PATTERN, MAX_PATTERNS),
    ("parts", PART, MAX_PARTS),
)
SPELLING = record(
    ("first", "i8", len(TRACKS) + 1),  # where each track's channels begin
    ("wanted", "i8", len(TRACKS)),  # for each track, a bit for each measure that is used
    ("channels", CHANNEL, MAX_CHANNELS),
)
"""An encoding's channels, packed and sorted by track."""

SYMBOLS = ("symbols", "u2", (MAX_CHANNELS, MAX_REACH))
"""A ring for each channel. It holds symbol + 1, so that 0 is none."""


def pack_spelling(spelling: Record, encoding: Encoding) -> None:
    tracks = [TRACKS.index(channel.track) for channel in encoding.channels]
    spelling["first"] = [sum(track < i for track in tracks) for i in range(len(TRACKS) + 1)]
    places, base = spelling["first"].tolist(), 0
    for track, channel in zip(tracks, encoding.channels, strict=True):
        packed = spelling["channels"][places[track]]
        places[track] += 1
        packed["alphabet"], packed["part_count"] = channel.alphabet, len(channel.bins)
        for i, (name, bins) in enumerate(channel.bins.items()):
            part, (measure, unit) = packed["parts"][i], split_unit(name)
            part["measure"], part["size"] = MEASURES.index(measure), channel.sizes[i]
            part["unit"] = UNITS.index(unit) if unit else -1
            spelling["wanted"][track] |= 1 << MEASURES.index(measure)
            if unit:
                spelling["wanted"][BEAT] |= 1 << MEASURES.index(unit)
            if isinstance(bins, int):
                part["circle"] = True
            else:
                part["edges"][: len(bins)] = bins
        for length in channel.lengths:
            for agos in channel.patterns(length):
                padded = (*agos, *[0] * (8 - length))
                packed["patterns"][packed["pattern_count"]] = base, length, padded
                packed["pattern_count"] += 1
            base += channel.alphabet**length


@step
def symbol_of(channel: Record, values: Array, beats: Record) -> int:
    """The symbol for a point's measures, or -1 if one of them is unknown."""
    symbol = 0
    for i in range(channel.part_count):
        part = channel.parts[i]
        value, found = values[part.measure], 0
        if part.unit >= 0:
            value /= unit_size(beats, part.unit)
        if value != value:
            return -1
        if part.circle:
            found = int(value * part.size + 0.5) % part.size
        else:
            for edge in range(part.size - 1):
                found += value > part.edges[edge]
        symbol = symbol * part.size + found
    return symbol


@step
def word_code(ring: Array, newest: int, agos: Array, length: int, alphabet: int) -> int:
    """The code of the word that a pattern reads from a ring of symbols + 1, or -1 at a 0."""
    code = 0
    for i in range(length):
        symbol = ring[(newest - agos[i]) % MAX_REACH]
        if symbol == 0:
            return -1
        code = code * alphabet + symbol - 1
    return code
