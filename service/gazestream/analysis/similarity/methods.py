"""The ways to tell how alike scanpaths are, by name."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from gazestream.analysis.checked import Checked
from gazestream.analysis.scanpaths import engine_words
from gazestream.analysis.scanpaths.spelling import Scanpaths, to_scanpaths
from gazestream.analysis.similarity import baselines, minhash, signatures
from gazestream.analysis.symbols import Symbols
from gazestream.analysis.words import Bag, Words, first_codes
from gazestream.core.classify.signature import SLOTS
from gazestream.core.samples import Array
from gazestream.errors import GazestreamError
from gazestream.model.fit.progress import Progress, unreported
from gazestream.recordings import Recording

Name = Literal["signature", "minhash", "subsmatch", "jaccard", "needleman-wunsch", "levenshtein"]
Score = Annotated[int, Field(ge=-100, le=100)]

ALIGNMENTS = ("needleman-wunsch", "levenshtein")
_USED_BY = {
    "hashes": ["minhash", "signature"],
    "thresholds": ["minhash"],
    "weight": ["minhash"],
    "reading": ["minhash"],
    "scores": ["needleman-wunsch"],
}
DEFAULT_GRID = 7
SCANPATH_SLOTS = 1024
"""Fewer slots than the engine's signature has, as a string of symbols has far fewer words."""
MAX_PAIRS = 20_000**2
MAX_ALIGNED = 4e12
"""The limit on length × length, summed over all pairs: about an hour of Needleman-Wunsch."""


class Measured(NamedTuple):
    matrix: Array
    confidence: Array | None
    description: str


class Method(Checked):
    name: Name = "signature"
    symbols: Symbols = Symbols()
    words: Words | Literal["engine"] | None = None
    """By default the paper's words, but the engine's for a `signature` with no `symbols` set."""
    hashes: int | None = Field(default=None, ge=1, le=SLOTS)
    """For `minhash` the hashes, by default 256. For `signature` the slots, a power of 2 from 64."""
    thresholds: int = Field(default=16, ge=1, le=1024)
    weight: float = Field(default=1.2, ge=0.01, le=100)
    """In `minhash`, each further symbol multiplies a word's weight by this."""
    reading: minhash.Reading = "pair"
    scores: tuple[Score, Score, Score] = (1, -1, -1)
    """Needleman-Wunsch's match, mismatch and gap."""
    seed: int = Field(default=1, ge=0, lt=1 << 31)

    @model_validator(mode="after")
    def _possible(self) -> Self:
        for key in self.model_fields_set & _USED_BY.keys():
            if self.name not in _USED_BY[key]:
                raise ValueError(f"{key} is for {' and '.join(_USED_BY[key])}, not for {self.name}")
        if self.words and self.name in ALIGNMENTS:
            raise ValueError(f"{self.name} aligns symbols, and takes no words")
        if self.words == "engine" and self.symbols != Symbols(zones=self.symbols.zones):
            raise ValueError("the engine's words have their own symbols, and take only zones")
        slots = self.hashes or SLOTS
        if self.name == "signature" and (slots < 64 or slots.bit_count() > 1):
            raise ValueError(f"hashes is {slots}; a signature needs a power of 2, from 64")
        match, mismatch, gap = self.scores
        if match <= mismatch or match <= 2 * gap:
            raise ValueError("a match must score more than a mismatch, and more than two gaps")
        return self

    def measure(
        self,
        recordings: Sequence[Recording],
        rows: int | None = None,
        progress: Progress = unreported,
    ) -> Measured:
        """The first `rows` recordings, or all, against all. NaN means no gaze to compare."""
        all_defaults = self.name == "signature" and self.symbols == Symbols() and self.words is None
        out = _new_matrix(rows, len(recordings))
        if self.words == "engine" or (all_defaults and all(r.timed for r in recordings)):
            words = engine_words.EngineWords(recordings, self.symbols.zones)
            bags = _with_progress(words, len(recordings), progress)
            return self._by_words(out, bags, words.lengths, engine_words.DESCRIPTION)
        symbols = self.symbols.or_grid(DEFAULT_GRID)
        # Runs make strings several times as long, and an alignment's time goes with the square.
        if self.name not in ALIGNMENTS and all(r.samples.zone is None for r in recordings):
            symbols = symbols.or_runs()
        return self.measure_scanpaths(to_scanpaths(recordings, symbols), out)

    def measure_scanpaths(self, scanpaths: Scanpaths, out: Array | None = None) -> Measured:
        out = _new_matrix(None, len(scanpaths.strings)) if out is None else out
        if self.name in ALIGNMENTS:
            return self._aligned(out, scanpaths)
        words = self.words if isinstance(self.words, Words) else Words()
        alphabet = max(len(scanpaths.alphabet), 1)
        first = first_codes(alphabet, max(words.lengths))
        return self._by_words(
            out,
            (_words_or_whole(words, string, alphabet) for string in scanpaths.strings),
            lambda codes: np.searchsorted(first, codes, "right") - 1,
            f"{scanpaths.description} {words.description}",
        )

    def _aligned(self, out: Array, scanpaths: Scanpaths) -> Measured:
        texts = scanpaths.texts()
        sizes = np.array(list(map(len, texts)), float)
        # Levenshtein's distance is computed 64 symbols at a time.
        if sizes[: len(out)].sum() * sizes.sum() / 64 ** (self.name == "levenshtein") > MAX_ALIGNED:
            raise GazestreamError(f"{sizes.sum():,.0f} symbols are too many to align; use words")
        if self.name == "levenshtein":
            baselines.fill_levenshtein(out, texts)
            text = "Similarity was 1 − the Levenshtein distance ÷ the longer length."
        else:
            baselines.fill_needleman_wunsch(out, texts, self.scores)
            text = (
                "Similarity was the Needleman-Wunsch score (match {}, mismatch {}, gap {}), scaled "
                "from 0 for the worst alignment to 1 for equal scanpaths.".format(*self.scores)
            )
        return Measured(_mark_empty(out, sizes == 0), None, f"{scanpaths.description} {text}")

    def _by_words(
        self, out: Array, bags: Iterable[Bag], lengths: Callable[[Array], Array], coding: str
    ) -> Measured:
        empty: list[bool] = []
        confidence = None

        def noting_empty() -> Iterator[Bag]:
            for bag in bags:
                empty.append(not len(bag.words))
                yield bag

        if self.name == "signature":
            slots = self.hashes or (SLOTS if coding == engine_words.DESCRIPTION else SCANPATH_SLOTS)
            signatures.fill_similarities(out, noting_empty(), slots, self.seed)
            text = (
                "the Jaccard index of the words at their frequency levels, estimated by "
                f"one-permutation MinHash with {slots:,} slots (seed {self.seed})"
            )
        elif self.name == "minhash":
            hashes, confidence = self.hashes or 256, np.empty_like(out)
            shortest = 1 if self.words == "engine" else min((self.words or Words()).lengths)
            weights = self.weight ** (np.arange(9.0) - shortest)
            weighted = ((bag, weights[lengths(bag.words)]) for bag in noting_empty())
            minhash.fill_similarities(
                out, confidence, weighted, hashes, self.thresholds, self.reading, self.seed
            )
            steps = f", {self.thresholds} frequency thresholds" * (self.reading != "cosine")
            text = (
                f"the MinHash of Geisler et al. (2020), with {hashes} hashes{steps}, a length "
                f"weight of {self.weight:g} and the reading '{self.reading}' (seed {self.seed})"
            )
        elif self.name == "subsmatch":
            baselines.fill_subsmatch(out, noting_empty())
            text = "that of SubsMatch: 1 − half the L1 distance between the words' shares"
        else:
            baselines.fill_jaccard(out, noting_empty())
            text = "the exact Jaccard index of the sets of words"
        return Measured(
            _mark_empty(out, np.array(empty)), confidence, f"{coding} Similarity was {text}."
        )


def _new_matrix(rows: int | None, columns: int) -> Array:
    if not columns:
        raise GazestreamError("there are no scanpaths")
    if (rows or columns) * columns > MAX_PAIRS:
        raise GazestreamError(f"{columns:,} scanpaths are over the limit of 20,000 for all pairs")
    return np.empty((rows or columns, columns), np.float32)


def _with_progress(bags: Iterable[Bag], count: int, progress: Progress) -> Iterator[Bag]:
    for i, bag in enumerate(bags):
        progress(i / count)
        yield bag


def _words_or_whole(words: Words, string: Array, alphabet: int) -> Bag:
    """A scanpath shorter than any word counts as one word, so it matches only an equal one."""
    if 0 < len(string) < min(words.lengths):
        words = Words(lengths=(len(string),), gaps=0)
    return words.count(string, alphabet)


def _mark_empty(out: Array, empty: Array) -> Array:
    out[:, empty] = out[empty[: len(out)]] = np.nan
    return out
