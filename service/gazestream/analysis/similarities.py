"""How alike each pair of scanpaths is: Geisler, Castner, Kasneci and Kasneci (2020)."""

import difflib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from gazestream.analysis.similarity.methods import Method
from gazestream.core.samples import Array
from gazestream.errors import GazestreamError
from gazestream.model.fit.progress import Progress, unreported
from gazestream.model.windows import cold_windows, steady
from gazestream.recordings import Recording
from gazestream.recordings.formats.cells import guard


class Neighbour(NamedTuple):
    recording: str
    label: str | None
    subject: str | None
    similarity: float
    confidence: float | None


@dataclass(frozen=True, repr=False)
class Similarities:
    recordings: Sequence[Recording]
    matrix: Array
    """float32, from 0 to 1. NaN for a recording without any gaze to compare."""
    confidence: Array | None
    """For `minhash`: the sum of the weights of the words that were drawn."""
    description: str

    @property
    def names(self) -> list[str]:
        return distinct_names(self.recordings)

    @property
    def blank(self) -> list[str]:
        """The recordings without any gaze to compare."""
        return list(compress(self.names, np.isnan(self.matrix.diagonal())))

    def __repr__(self) -> str:
        return f"Similarities of {len(self.recordings)} scanpaths. {self.description}"

    def write_csv(self, file: BinaryIO) -> None:
        """The matrix to four decimals, with names above and to the left. NaN is an empty cell."""
        # Looking up each value's text is many times quicker than formatting millions.
        cells = np.array([*(b",%.4f" % (i / 10_000) for i in range(10_001)), b","])
        places = (np.rint(np.fmin(row, 1.0001) * 10_000).astype(int) for row in self.matrix)
        self._write(file, (cells[row].tobytes().replace(b"\0", b"") for row in places))

    def write_confidence(self, file: BinaryIO) -> None:
        if self.confidence is None:
            raise GazestreamError("only minhash has a confidence")
        self._write(file, (b",%.2f" * len(row) % tuple(row.tolist()) for row in self.confidence))

    def _write(self, file: BinaryIO, rows: Iterable[bytes]) -> None:
        names = [_quoted(guard(name)).encode("utf-8", "replace") for name in self.names]
        file.write(b",".join([b"recording", *names]) + b"\n")
        file.writelines(name + row + b"\n" for name, row in zip(names, rows, strict=True))


def similarity(
    recordings: Sequence[Recording],
    method: str | Method = "signature",
    *,
    progress: Progress = unreported,
    **settings: Any,
) -> Similarities:
    """All pairs. With a method's name, `settings` are the other fields of `Method`."""
    return Similarities(recordings, *_method(method, settings).measure(recordings, None, progress))


def nearest(
    recordings: Sequence[Recording],
    to: str | Recording,
    count: int = 5,
    method: str | Method = "signature",
    **settings: Any,
) -> list[Neighbour]:
    """The scanpaths most like one of them, by name, or like a new one. Only its row is computed."""
    others, names = list(recordings), distinct_names(recordings)
    if isinstance(to, str):
        if to not in names:
            close = difflib.get_close_matches(to, names[:5000]) or names[:3]
            raise GazestreamError(f"no scanpath is named {to!r}; there is {', '.join(close)}")
        at = names.index(to)
        to, _ = others.pop(at), names.pop(at)
    if count < 1:
        raise GazestreamError(f"the count is {count}; expected 1 or more")
    matrix, confidence, _ = _method(method, settings).measure([to, *others], 1)
    if np.isnan(matrix[0, 0]):
        raise GazestreamError(f"{to.name} has no gaze to compare")
    row = matrix[0, 1:]
    return [
        Neighbour(
            names[i],
            others[i].label,
            others[i].subject,
            float(row[i]),
            None if confidence is None else float(confidence[0, i + 1]),
        )
        for i in np.argsort(-row, kind="stable")[:count]
        if not np.isnan(row[i])
    ]


def in_windows(recordings: Sequence[Recording], seconds: float) -> list[Recording]:
    """Each recording as windows that do not overlap, named NAME@1, NAME@2 and so on."""
    if not 1 <= seconds < np.inf:
        raise GazestreamError(f"the window is {seconds:g} s; expected 1 or more")
    for recording in recordings:
        if not recording.timed:
            raise GazestreamError(f"{recording.name} has no times, which a window needs")
    return [
        replace(recording, name=f"{name}@{i}", samples=part)
        for recording, name in zip(recordings, distinct_names(recordings), strict=True)
        for i, part in enumerate(cold_windows(steady(recording).samples, seconds, seconds), 1)
    ]


def distinct_names(recordings: Sequence[Recording]) -> list[str]:
    uses: Counter[str] = Counter()
    names = []
    for name in (recording.name for recording in recordings):
        uses[name] += 1
        names.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return names


def _quoted(cell: str) -> str:
    return '"{}"'.format(cell.replace('"', '""')) if set(cell) & set(',;"\r\n') else cell


def _method(method: str | Method, settings: dict[str, Any]) -> Method:
    if isinstance(method, str):
        chosen: dict[str, Any] = {"name": method}
    else:
        chosen = {key: getattr(method, key) for key in method.model_fields_set}
    return Method(**chosen | settings)
