"""The words that the live engine spells, counted over whole recordings."""

from collections.abc import Iterator, Sequence

import numpy as np

from gazestream.analysis.words import Bag
from gazestream.core.classify.channels import WORDS
from gazestream.core.classify.model import Model
from gazestream.core.engine import Engine
from gazestream.core.rules.plan import Rules
from gazestream.core.samples import Array
from gazestream.core.signal.zones import Zone
from gazestream.errors import GazestreamError
from gazestream.model.corpus import Corpus
from gazestream.model.windows import cut, duration, steady
from gazestream.recordings import Recording

PIECE_S = 590.0
"""A stream remembers ten minutes at most, so a longer recording is counted in pieces."""

DESCRIPTION = (
    "Gaze was spelled as the words of the gazestream engine, which describe saccades, fixations, "
    "shifts of gaze and glances at several scales."
)


class EngineWords:
    def __init__(self, recordings: Sequence[Recording], zones: tuple[Zone, ...] = ()) -> None:
        for recording in recordings:
            if not recording.timed:
                raise GazestreamError(
                    f"{recording.name} has no times, which the engine's words need"
                )
        self.recordings, rules = list(map(steady, recordings)), Rules(zones=zones)
        if len({recording.samples.zone is None for recording in recordings}) > 1:
            raise GazestreamError("the engine's words need positions or named zones, not a mix")
        corpus = Corpus(self.recordings, PIECE_S, rules)
        screen = not {r.setup for r in recordings} & {"head-mounted", "zones"}
        encoding = corpus.encoding(position=screen and recordings[0].samples.zone is None)
        span = min(float(corpus.seconds.max()), PIECE_S) + 1
        self.encoding = encoding.model_copy(update={"span": span})
        self.engine = Engine(Model.untrained(self.encoding), rules)
        kinds = [(n, c.alphabet**n) for c in encoding.channels for n in c.lengths]
        self._lengths = np.repeat(*np.transpose(kinds))

    def lengths(self, words: Array) -> Array:
        return self._lengths[words]

    def __iter__(self) -> Iterator[Bag]:
        for recording in self.recordings:
            counts, samples = np.zeros(WORDS, np.int32), recording.samples
            for start in np.arange(0, duration(samples), PIECE_S):
                stream = self.engine.stream(fov=recording.fov)
                stream.rows(cut(samples, start, start + PIECE_S), finish=True)
                counts += stream.dictionary["counts"]
            words = np.flatnonzero(counts)
            yield Bag(words, counts[words])
