"""Left and right swapped, so that text may run either way.

One column of weights cannot serve both ways well, since a step to the left is evidence for one and
against the other. So a class is fitted as it was recorded, and its weights are then mirrored into a
second column. The decision follows whichever of the two fits the viewer.
"""

from dataclasses import replace

import numpy as np

from gazestream.core.classify.channels import WORDS, Encoding, split_unit
from gazestream.core.classify.signature import TOKENS, permutation
from gazestream.core.samples import Array, Samples
from gazestream.model.fit.svm import Folded, fit_svm, token_weights
from gazestream.model.fit.tokens import TokenRows
from gazestream.recordings import Recording


def mirror_image(recording: Recording) -> Recording:
    """Simulated gaze: the recording with left and right swapped."""
    samples = recording.samples
    return replace(recording, samples=Samples(samples.t, 1 - np.asarray(samples.x), samples.y))


def mirror_tokens(encoding: Encoding) -> Array:
    """For each token, the one that mirrored gaze gives. Signed bins must lie evenly around 0."""
    words, first = np.arange(WORDS), 0
    for channel in encoding.channels:
        for length in channel.lengths:
            codes = np.arange(channel.alphabet**length).reshape(channel.sizes * length)
            for axis, name in enumerate([*channel.bins] * length):
                measure, size = split_unit(name)[0], codes.shape[axis]
                if measure.startswith("direction"):
                    codes = codes.take((size // 2 - np.arange(size)) % size, axis)
                elif measure.startswith(("dx", "offset_x", "drift_x")):
                    codes = np.flip(codes, axis)
            words[first : first + codes.size] = first + codes.ravel()
            first += codes.size
    tokens, mirror = permutation(encoding.seed), np.empty(TOKENS, np.int32)
    mirror[tokens] = tokens[words]
    return mirror


def half_mirrored(tokens: TokenRows, mirror: Array, among: Array | bool = True) -> TokenRows:
    """The signatures, with every other one of those in `among` mirrored."""
    turned = among & (np.arange(len(tokens)) % 2 == 1)
    return TokenRows.of(
        mirror[row] if turn else row for row, turn in zip(tokens, turned, strict=True)
    )


def fit_both_ways(
    tokens: TokenRows, labels: Array, encoding: Encoding, c: float
) -> tuple[Folded, Array, list[int]]:
    """An SVM, its tokens' weights, and the classes whose mirror images follow as further columns.

    The class that is most like its own mirror image has one column. It is learnt both ways, and the
    others are scored against it.
    """
    mirror = mirror_tokens(encoding)
    shares = tokens.counts(labels) / np.bincount(labels)[:, None]
    even = np.abs(shares - shares[:, mirror]).sum(axis=1).argmin()
    tokens = half_mirrored(tokens, mirror, labels == even)
    weights = token_weights(tokens, labels, "contrast")
    svm = fit_svm(tokens, labels, weights, c)
    table, bias = (svm.table - svm.table[:, [even]]) / 2, (svm.bias - svm.bias[even]) / 2
    others = [label for label in range(len(bias)) if label != even]
    return (
        Folded(np.c_[table, table[:, others][mirror]], np.r_[bias, bias[others]]),
        weights,
        others,
    )
