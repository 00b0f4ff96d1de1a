"""From signatures to a model that lacks only its calibration."""

from dataclasses import dataclass, replace

import numpy as np

from gazestream.core.classify.channels import Encoding
from gazestream.core.classify.model import Card, Model
from gazestream.core.classify.signature import PLACES, SLOTS, TOKENS
from gazestream.core.samples import Array
from gazestream.errors import GazestreamError
from gazestream.model.corpus import Corpus
from gazestream.model.fit.choices import Choice
from gazestream.model.fit.mirror import half_mirrored, mirror_tokens
from gazestream.model.fit.signatures import Signatures, signatures
from gazestream.model.fit.stares import SHORT, stare_signatures
from gazestream.model.fit.svm import Folded, fit_svm, quantise, rarity, token_weights
from gazestream.model.fit.tokens import TokenRows
from gazestream.recordings import Recording
from gazestream.recordings.simulate.faults import simulate_fault

BANK = 256
"""How many examples a model keeps, to explain its predictions."""
FAULTS = 600
FAULT_PEERS = 3000
"""How many real signatures the simulated faults are set against."""
CLOSE = 0.002
"""The SVM's tolerance where a few windows decide a choice, so that the order of rows does not."""


@dataclass(frozen=True)
class Fit:
    """An SVM for the classes, and what it was fitted to."""

    corpus: Corpus
    encoding: Encoding
    found: Signatures
    weights: Array
    svm: Folded
    mirrored: tuple[int, ...] = ()
    """The classes that have a second column in the SVM, after the first column of each class."""

    @classmethod
    def of(cls, corpus: Corpus, choice: Choice, found: Signatures) -> "Fit":
        labels = corpus.labels[found.recording]
        check_classes(corpus, labels)
        seconds = corpus.seconds[np.unique(found.recording)].sum()
        overlap = max(len(found) * corpus.span / seconds, 1)
        weights = token_weights(found.tokens, labels, choice.weighting)
        svm = fit_svm(found.tokens, labels, weights, choice.c / overlap, CLOSE)
        return cls(corpus, corpus.encoding(choice.position), found, weights, svm)

    def scores(self, tokens: TokenRows) -> Array:
        """A score for each signature and class."""
        return self.by_class(self.svm.scores(tokens))

    def by_class(self, columns: Array) -> Array:
        """Of the SVM's scores, the higher where a class has two."""
        scores, mirrors = np.hsplit(columns.copy(), [len(self.corpus.classes)])
        scores[:, self.mirrored] = np.maximum(scores[:, self.mirrored], mirrors)
        return scores

    def shifted(self, shift: Array) -> "Fit":
        """The same, with this much added to each class's score."""
        bias = self.svm.bias + np.r_[shift, shift[list(self.mirrored)]]
        return replace(self, svm=replace(self.svm, bias=bias))

    def model(self, faults: Signatures) -> Model:
        corpus, found, classes = self.corpus, self.found, len(self.corpus.classes)
        labels = corpus.labels[found.recording]
        odd = np.ones(len(faults), bool)
        if corpus.setup == "zones":  # a stare that points to a rarer class is evidence, not a fault
            odd = self.scores(faults.tokens)[:, np.bincount(labels).argmax()] > -0.5
            odd &= faults.recording >= SHORT
        real = found.tokens[:: len(found) // FAULT_PEERS + 1]
        if self.mirrored:
            real = half_mirrored(real, mirror_tokens(self.encoding))
        unnatural = _unnatural(real, faults, odd)
        # No real gaze is rare to a general model, so its running mean looks for faults too.
        rare = unnatural.as_mean(1, found.tokens) if corpus.general else rarity(found.tokens)
        own, mirrors = np.hsplit(self.svm.table, [classes])
        table, scale = quantise(np.c_[own, unnatural.table[:, 1], rare, mirrors])
        bank = found[_spread(labels, BANK)]
        examples = zip([corpus.recordings[i] for i in bank.recording], bank.t, strict=True)
        card = Card(
            encoding=self.encoding,
            classes=corpus.classes,
            priors=tuple(np.bincount(labels) / len(labels)),
            scale=tuple(scale),
            bias=(*self.svm.bias[:classes], unnatural.bias[1], 0, *self.svm.bias[classes:]),
            mirrored=tuple(corpus.classes[label] for label in self.mirrored),
            window=corpus.window,
            setup=corpus.setup,
            fov=None if corpus.setup == "zones" else corpus.fov,
            rate_hz=corpus.rate_hz,
            examples=tuple((r.name, round(t, 1), r.label or "") for r, t in examples),
        )
        return Model(card, table, _places(bank.tokens), self.weights)


def check_classes(corpus: Corpus, labels: Array) -> None:
    """Each class must have a signature among those to fit."""
    if missing := set(range(len(corpus.classes))) - set(labels):
        raise GazestreamError(f"the class {corpus.classes[min(missing)]!r} has too little gaze")


def fault_signatures(corpus: Corpus, encoding: Encoding) -> Signatures:
    """Signatures of simulated gaze that no eye makes."""
    if corpus.setup == "zones":
        return stare_signatures(corpus)
    rng, seconds = np.random.default_rng(0), 3 * corpus.span
    simulated = (simulate_fault(seconds, corpus.fov, rng) for _ in range(FAULTS))
    faults = [Recording("simulated", samples, fov=corpus.fov) for samples in simulated]
    return signatures(faults, encoding, seconds, corpus.span, corpus.rules)


def _unnatural(real: TokenRows, faults: Signatures, odd: Array) -> Folded:
    if not odd.any():
        return Folded(np.zeros((TOKENS, 2)), np.zeros(2))
    labels = np.r_[np.zeros(len(real), int), odd]
    return fit_svm(TokenRows.of([*real, *faults.tokens]), labels, np.ones(TOKENS), 1.0)


def _spread(labels: Array, count: int) -> Array:
    """Rows spread evenly over each class, and so over its people and their recordings."""
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    along = (np.arange(count // len(classes)) + 0.5) / (count // len(classes))
    return np.unique([rows[(along * len(rows)).astype(int)] for rows in classes])


def _places(tokens: TokenRows) -> Array:
    places = np.zeros((len(tokens), SLOTS), np.uint8)
    for row, winners in zip(places, tokens, strict=True):
        row[winners // PLACES] = winners % PLACES + 1
    return places
