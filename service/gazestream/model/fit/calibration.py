"""Fit how scores become probabilities and when to abstain, on gaze that the SVM has not seen."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from gazestream.core.classify.decision import AGES, TRACKING_LOST, Calibration, Mix
from gazestream.core.classify.model import Model
from gazestream.core.engine import Engine
from gazestream.core.samples import Array
from gazestream.model.corpus import Corpus
from gazestream.model.fit.progress import Progress, between
from gazestream.model.protocols import Outcomes, cold, switches
from gazestream.model.splits import Split
from gazestream.model.windows import BOUT

POOLED_GAIN = 0.85
"""Windows overlap and neighbours are alike, so each is worth less than it claims."""
GENERAL_SURE = 0.78
"""With few classes a guess is often right, so a label needs more confidence than usual."""
UNNATURAL_SHARE = 0.002
RARE_SHARE = 0.01
GENERAL_SHARE = 0.003
"""The shares of real gaze that each check may take for unfamiliar."""


def fit_mixture(terms: Array, truth: Array, start: Array, counts: Array | None = None) -> Array:
    """The weights of terms, shaped (row, class, term), that best predict the truth.

    `counts` says how much each row counts, if not once.
    """
    rows, counts = np.arange(len(truth)), np.ones(len(truth)) if counts is None else counts

    def loss(mix: Array) -> tuple[float, Array]:
        log = log_softmax(terms @ mix, axis=1)
        error = np.exp(log)
        error[rows, truth] -= 1
        slope = np.einsum("rk,rkm->m", error * counts[:, None], terms)
        # The pull towards `start` settles what the data leaves open.
        return np.sum((mix - start) ** 2) / 2 - log[rows, truth] @ counts, slope + mix - start

    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(0, 50)] * len(start)).x


def sharpness(scores: Array, truth: Array) -> float:
    """The factor that turns one window's scores into log odds."""
    return float(fit_mixture(scores[..., None], truth, np.array([3.0]))[0])


def calibrate(
    corpus: Corpus, split: Split, models: Sequence[Model], factor: float, progress: Progress
) -> Calibration:
    """From the models that were fitted without each fold of `split`, and their `sharpness`.

    For a general model each data set counts alike, as in its training.
    """
    card = models[0].card
    span, window = card.encoding.span, card.window
    pools = span < window
    timed = any(recording.timed for recording in corpus.recordings)
    ages = (window / 6, window / 3, window, 2 * window)
    base = Calibration(
        gain=min(POOLED_GAIN * factor / span, 100) * pools,
        bout=max(BOUT, 2 * window),
        ages=ages,
        warm_up=min(4.0, window / 2) * timed,
    )

    def tried(mix: Mix, progress: Progress) -> Outcomes:
        """The engine's own predictions, when it mixes in one term alone."""
        parts, alone = [], base.model_copy(update={"mixes": (mix,) * AGES})
        for done, (model, (_, recordings)) in enumerate(zip(models, split, strict=True), 1):
            engine = Engine(model.with_card(calibration=alone), corpus.rules)
            parts.append(cold(engine, recordings, window, window, ages[:3]))
            if pools:
                live = switches(engine, recordings)
                parts.append(live[(live.age >= ages[3]) & (live.age % 5 == 0)])
            progress(done / len(models))
        return Outcomes.join(parts)

    present = tried((0, 1, 0), between(0, 0.5, progress))
    pooled = tried((1, 0, 0), between(0.5, 1, progress)) if pools else present
    terms = np.log(np.stack([pooled.probabilities, present.probabilities], axis=2) + 1e-300)
    terms[..., 0] *= pools
    terms = np.dstack([terms, np.broadcast_to(np.log(card.priors), terms.shape[:2])])
    along = np.stack([np.interp(present.age, ages, knot) for knot in np.eye(AGES)], axis=1)
    terms = (along[:, None, :, None] * terms[:, :, None, :]).reshape(*terms.shape[:2], -1)
    start = np.tile([0.5, 0.2 * factor, 1] if pools else [0, factor, 1], AGES)
    counts = present.balance * len(present) if corpus.general else None
    mixes = fit_mixture(terms, present.truth, start, counts).reshape(AGES, 3)
    if not pools:
        mixes[3] = mixes[2]
    settled = (present.age >= base.warm_up) & (present.reason != TRACKING_LOST)
    fitted = {"mixes": mixes.round(4).tolist(), **_limits(present[settled], corpus)}
    return Calibration.model_validate(base.model_dump() | fitted)


def _limits(outcomes: Outcomes, corpus: Corpus) -> dict[str, float]:
    """The thresholds for abstaining."""
    if not len(outcomes):
        return {}
    unnatural, rare = outcomes.oddness.T
    if corpus.setup == "zones":
        # A rare glance, such as a long one at a phone, is what the model is for.
        return {"unnatural": max(np.quantile(unnatural, 1 - RARE_SHARE), 0)}
    if corpus.general:
        unnatural, rare = np.quantile(
            outcomes.oddness, 1 - GENERAL_SHARE, 0, weights=outcomes.balance, method="inverted_cdf"
        )
        return {"unnatural": max(unnatural, -0.3), "rare": max(rare, -0.3), "sure": GENERAL_SURE}
    return {
        "unnatural": max(np.quantile(unnatural, 1 - UNNATURAL_SHARE), -0.3),
        "rare": np.quantile(rare, 1 - RARE_SHARE),
    }
