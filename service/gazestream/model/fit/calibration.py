"""Fit how scores become probabilities and when to abstain, on gaze that the SVM has not seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from gazestream.core.classify.decision import AGES, TRACKING_LOST, Calibration
from gazestream.core.classify.model import Model
from gazestream.core.jit import Array
from gazestream.core.rules.plan import Rules
from gazestream.core.stream import Engine
from gazestream.model.protocols import Trials, cold, switches
from gazestream.model.windows import BOUT
from gazestream.recordings import Recording

POOLED_GAIN = 0.85
"""Windows overlap and neighbours are alike, so each is worth less than it claims."""
UNNATURAL_SHARE = 0.002
RARE_SHARE = 0.01
"""The shares of real gaze that each check may take for unfamiliar."""


def fit_mixture(terms: Array, truth: Array, start: Array) -> Array:
    """The weights of terms, shaped (row, class, term), that best predict the truth."""
    rows = np.arange(len(truth))

    def loss(mix: Array) -> tuple[float, Array]:
        log = log_softmax(terms @ mix, axis=1)
        error = np.exp(log)
        error[rows, truth] -= 1
        slope = np.einsum("rk,rkm->m", error, terms)
        # The pull towards `start` settles what the data leaves open.
        return np.sum((mix - start) ** 2) / 2 - log[rows, truth].sum(), slope + mix - start

    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(0, 50)] * len(start)).x


def sharpness(scores: Array, truth: Array) -> float:
    """The factor that turns one window's scores into log odds."""
    return float(fit_mixture(scores[..., None], truth, np.array([3.0]))[0])


def calibrate(
    folds: Sequence[tuple[Model, Sequence[Recording]]], factor: float, rules: Rules | None
) -> Calibration:
    """From models beside the recordings that each has not seen, and their `sharpness`."""
    card = folds[0][0].card
    span, window = card.encoding.span, card.window
    pools = span < window
    timed = any(recording.timed for _, recordings in folds for recording in recordings)
    ages = (window / 6, window / 3, window, 2 * window)
    base = Calibration(
        gain=min(POOLED_GAIN * factor / span, 100) * pools,
        bout=max(BOUT, 2 * window),
        ages=ages,
        warm_up=min(4.0, window / 2) * timed,
    )

    def tried(mix: tuple[float, float, float]) -> Trials:
        """The engine's own predictions, when it mixes in one term alone."""
        parts, alone = [], base.model_copy(update={"mixes": (mix,) * AGES})
        for model, recordings in folds:
            model = replace(model, card=model.card.model_copy(update={"calibration": alone}))
            engine = Engine(model, rules)
            parts.append(cold(engine, recordings, window, window, ages[:3]))
            if pools:
                live = switches(engine, recordings)
                parts.append(live[(live.age >= ages[3]) & (live.age % 5 == 0)])
        return Trials.join(parts)

    present = tried((0, 1, 0))
    pooled = tried((1, 0, 0)) if pools else present
    terms = np.log(np.stack([pooled.probabilities, present.probabilities], axis=2) + 1e-300)
    terms[..., 0] *= pools
    terms = np.dstack([terms, np.broadcast_to(np.log(card.priors), terms.shape[:2])])
    along = np.stack([np.interp(present.age, ages, knot) for knot in np.eye(AGES)], axis=1)
    terms = (along[:, None, :, None] * terms[:, :, None, :]).reshape(*terms.shape[:2], -1)
    start = np.tile([0.5, 0.2 * factor, 1] if pools else [0, factor, 1], AGES)
    mixes = fit_mixture(terms, present.truth, start).reshape(AGES, 3)
    if not pools:
        mixes[3] = mixes[2]
    settled = (present.age >= base.warm_up) & (present.reason != TRACKING_LOST)
    fitted = {"mixes": mixes.round(4).tolist(), **_limits(present.oddness[settled], card.setup)}
    return Calibration.model_validate(base.model_dump() | fitted)


def _limits(oddness: Array, setup: str | None) -> dict[str, float]:
    if not len(oddness):
        return {}
    if setup == "zones":  # a rare glance, such as a long one at a phone, is what the model is for
        return {"unnatural": max(np.quantile(oddness[:, 0], 1 - RARE_SHARE), 0)}
    unnatural = np.quantile(oddness[:, 0], 1 - UNNATURAL_SHARE)
    return {"unnatural": max(unnatural, -0.3), "rare": np.quantile(oddness[:, 1], 1 - RARE_SHARE)}
