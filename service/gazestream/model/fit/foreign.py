"""Teach a model of one set-up to know gaze from others, and to call it unfamiliar."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gazestream.core.classify.decision import TRACKING_LOST
from gazestream.core.classify.model import Model
from gazestream.core.engine import Engine
from gazestream.core.rules.plan import Rules
from gazestream.errors import GazestreamError
from gazestream.model.corpus import Corpus, labelled
from gazestream.model.fit.progress import Progress, unreported
from gazestream.model.fit.signatures import corpus_signatures, signatures
from gazestream.model.fit.svm import fit_svm, quantise, rarity, token_weights
from gazestream.model.fit.tokens import TokenRows
from gazestream.model.fit.variations import even_pieces, varied
from gazestream.model.protocols import Outcomes, cold
from gazestream.model.splits import training_split
from gazestream.recordings import Recording

ROWS = 6000
PIECES = 1000
FOLDS = 3
C = 0.3
RARITY = 0.5
"""How much a token's plain rarity counts beside the SVM, which knows only some other set-ups."""
OWN_SHARE = 0.04
"""The share of the set-up's own gaze that may be taken for unfamiliar."""


def learn_foreign(
    model: Model,
    recordings: Sequence[Recording],
    foreign: Sequence[Recording],
    rules: Rules | None = None,
    progress: Progress = unreported,
) -> Model:
    """The model of these recordings, with the same probabilities and another column of rarity."""
    card, rng = model.card, np.random.default_rng(0)
    corpus, foreign = Corpus.of(recordings, card.window, rules), labelled(foreign)
    if any(r.samples.zone is not None for r in [*recordings, *foreign]) or card.setup == "zones":
        raise GazestreamError("foreign gaze can only be told by positions, not by zones")
    if card.mirrored:
        raise GazestreamError("no set-up is foreign to a general model")
    if unknown := set(corpus.classes) - set(card.classes):
        raise GazestreamError(f"the model was not made from this data: it lacks {min(unknown)!r}")
    split = training_split(corpus.recordings, FOLDS)
    own = corpus_signatures(
        replace(corpus, recordings=split.recordings), card.encoding, ROWS, 2 * corpus.span
    )
    count = min(PIECES, len(own) // 3 + 1)
    pieces = [piece for _, piece in even_pieces(foreign, count, 3 * corpus.span, rng)]
    pieces += [varied(piece, rng) for piece in pieces]
    away = signatures(pieces, card.encoding, 6 * corpus.span, corpus.span, rules)
    if not len(away):
        raise GazestreamError("the foreign recordings have too little gaze")

    unseen = []
    for rows, (_, test) in zip(split.tested[:, own.recording], split, strict=True):
        tried = _with_rarity(model, own.tokens[~rows], away.tokens)
        unseen.append(cold(Engine(tried, rules), test, card.window, card.window))
        progress(len(unseen) / (FOLDS + 1))
    outcomes = Outcomes.join(unseen)
    rare = np.quantile(outcomes.oddness[outcomes.reason != TRACKING_LOST, 1], 1 - OWN_SHARE)
    return _with_rarity(model, own.tokens, away.tokens).with_card(
        calibration=card.calibration.model_copy(update={"rare": float(rare)}),
        training=card.training | {"foreign": len({r.dataset for r in foreign})},
    )


def _with_rarity(model: Model, own: TokenRows, away: TokenRows) -> Model:
    tokens = TokenRows.of([*own, *away])
    labels = np.repeat([0, 1], [len(own), len(away)])
    svm = fit_svm(tokens, labels, token_weights(tokens, labels, "contrast"), C)
    values, unit = quantise((svm.as_mean(1, own) + RARITY * rarity(own))[:, None])
    column, table, scale = len(model.classes) + 1, model.table.copy(), list(model.card.scale)
    table[:, column], scale[column] = values[:, 0], float(unit[0])
    return replace(model, table=table).with_card(scale=tuple(scale))
