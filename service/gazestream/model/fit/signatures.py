"""The engine's signatures of recordings: what an SVM is trained on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gazestream.core.classify.channels import Encoding
from gazestream.core.classify.model import Model
from gazestream.core.engine import Engine
from gazestream.core.rules.plan import Rules
from gazestream.core.samples import Array, Samples
from gazestream.core.stream import Stream
from gazestream.model.corpus import Corpus
from gazestream.model.fit.progress import Progress, unreported
from gazestream.model.fit.tokens import TokenRows
from gazestream.model.windows import SLACK, cold_windows, duration
from gazestream.recordings import Recording


@dataclass(frozen=True)
class Signatures:
    tokens: TokenRows
    recording: Array
    """The index of each row's recording."""
    t: Array
    """Seconds into that recording."""

    def __len__(self) -> int:
        return len(self.t)

    def __getitem__(self, rows: Array | slice) -> "Signatures":
        return Signatures(self.tokens[rows], self.recording[rows], self.t[rows])


def signatures(
    recordings: Sequence[Recording],
    encoding: Encoding,
    window: float,
    stride: float,
    rules: Rules | None = None,
    progress: Progress = unreported,
) -> Signatures:
    """A signature every `stride` seconds, from a stream that starts afresh at each `window`."""
    engine = Engine(Model.untrained(encoding), rules)
    rows, places = [], []
    for index, recording in enumerate(recordings):
        for part in cold_windows(recording.samples, window, window - encoding.span + stride):
            stream = engine.stream(fov=recording.fov)
            for tokens in _along(stream, part, encoding.span, stride):
                rows.append(tokens)
                places.append((index, stream.t - recording.samples.t[0]))
        progress((index + 1) / len(recordings))
    index, t = np.reshape(places, (-1, 2)).T
    return Signatures(TokenRows.of(rows), index.astype(int), t)


def corpus_signatures(
    corpus: Corpus,
    encoding: Encoding,
    rows: int,
    longest_stride: float,
    progress: Progress = unreported,
) -> Signatures:
    """Signatures of a whole corpus, from windows that overlap until there are about `rows`."""
    stride = float(np.clip(corpus.seconds.sum() / rows, corpus.span / 10, longest_stride))
    fresh = min(corpus.window, 3 * corpus.span)  # so that a stream's first seconds are learnt too
    return signatures(corpus.recordings, encoding, fresh, stride, corpus.rules, progress)


def _along(stream: Stream, samples: Samples, span: float, stride: float) -> Iterator[Array]:
    length = duration(samples)
    times = np.arange(min(span, length), length + SLACK, stride)
    start = 0
    for end in np.searchsorted(samples.t, samples.t[0] + times + 1e-6):
        stream.rows(samples[start:end], finish=end == len(samples))
        if end > start and len(tokens := stream.signature()):
            yield tokens
        start = end
