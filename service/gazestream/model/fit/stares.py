"""Stares at one zone, which a model of glances must not call ordinary for want of evidence.

Training may hold no eyes that stay shut, and holds no zone of an unknown name. Nothing then speaks
against the commonest class, so it would get a confident label.
"""

from collections import Counter

import numpy as np

from gazestream.core.samples import Samples
from gazestream.model.corpus import Corpus
from gazestream.model.fit.signatures import Signatures, signatures
from gazestream.recordings import Recording

SHARES = np.linspace(0.6, 0.999, 9)
"""How much of a window a stare takes up."""
SHORT = 2 * len(SHARES)
"""The first recordings hold loss in place of a stare: little gaze is not odd gaze."""


def stare_signatures(corpus: Corpus) -> Signatures:
    """From the commonest zone to each other one and back, and to one that has no symbol."""
    names = Counter(name for r in corpus.recordings for name in r.samples.zone if name)  # type: ignore[union-attr]
    usual, span = names.most_common(1)[0][0].strip().casefold(), corpus.span
    stares = [
        Samples(np.array([0, turn * span, span]), zone=np.array(order, object))
        for zone in ("", *corpus.zones, "\0")
        if zone != usual
        for share in SHARES
        for turn, order in [(1 - share, [usual, zone, zone]), (share, [zone, usual, usual])]
    ]
    found = [Recording("simulated", samples) for samples in stares]
    return signatures(found, corpus.encoding(False), span, span)
