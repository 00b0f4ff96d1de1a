"""Pool the windows' scores over time, turn them into probabilities, and know when not to.

The pool is a hidden semi-Markov filter. A bout of activity passes through a few phases before it
ends, so one that has just begun is unlikely to end at once, and labels do not flicker. The filter
has a state for each class, and a second for each class that may also come mirrored.
"""

import math
from typing import Annotated

from pydantic import Field

from gazestream.core.classify.channels import Frozen
from gazestream.core.classify.signature import MAX_COLUMNS
from gazestream.core.classify.tracks import BEAT_RATE
from gazestream.core.events import MAX_CLASSES, PREDICTION, emit
from gazestream.core.jit import Record, record, step
from gazestream.core.messages import Reason

REASONS: tuple[Reason | None, ...] = (None, "warming_up", "tracking_lost", "unsure", "unfamiliar")
ANSWER, WARMING_UP, TRACKING_LOST, UNSURE, UNFAMILIAR = range(5)
PHASES = 6
AGES = 4
MIRRORED_SHARE = 0.35
"""How often a bout of a mirrored class is expected to run the other way than in training."""

Weight = Annotated[float, Field(ge=0, le=100)]
Mix = tuple[Weight, Weight, Weight]


class Calibration(Frozen):
    """How scores become a decision. `train` fits it on people that the SVM has not seen."""

    gain: float = Field(default=0.6, ge=0, le=100)
    """Evidence for each unit of score and second."""
    bout: float = Field(default=60.0, ge=PHASES, le=1e6)
    """Seconds that an activity is expected to last."""
    ages: tuple[float, float, float, float] = (5.0, 10.0, 30.0, 60.0)
    """Seconds since the stream began, at which each of `mixes` holds."""
    mixes: tuple[Mix, ...] = Field(
        default=((0.5, 0.5, 1),) * AGES, min_length=AGES, max_length=AGES
    )
    """Weights of the pooled evidence, the present window's score and the class's prior."""
    sure: float = Field(default=0.73, ge=0, le=1)
    """The confidence that a label needs."""
    warm_up: float = Field(default=4.0, ge=0, le=600)
    unnatural: float = 1e9
    """Above this score, gaze is more like a broken tracker's than a person's."""
    rare: float = 1e9
    """Above this running mean of its tokens' rarity, gaze is unlike that of the model's set-up."""


SCORING = record(
    ("classes", "i8"),
    ("states", "i8"),
    ("twin", "i8", MAX_CLASSES),  # each class's mirrored state, or 0
    ("share", "f8", MAX_CLASSES),  # each state's part of its class
    ("scale", "f8", MAX_COLUMNS),
    ("bias", "f8", MAX_COLUMNS),
    ("log_prior", "f8", MAX_CLASSES),
    ("ages", "f8", AGES),
    ("mixes", "f8", (AGES, 3)),
    *[(key, "f8") for key in ("gain", "bout", "sure", "warm_up", "unnatural", "rare")],
)
"""What turns a signature's sums into a decision: the SVM's scales and biases, and Calibration."""


DECISION = record(
    ("beats", "i8"),
    ("lost_beats", "i8"),  # in a row
    ("lost", "f8"),  # the share of recent beats without gaze
    ("belief", "f8", (PHASES, MAX_CLASSES)),
    ("pooled", "f8", MAX_CLASSES),  # the log of the belief in each class
    ("weight", "f8"),  # of the evidence that `rarity` is a mean of
    ("rarity", "f8"),
    ("answer", "i8"),  # the class + 1 that was last given, else 0
)


def pack_states(scoring: Record, classes: int, mirrored: list[int]) -> None:
    """The classes' own states come first, then those of the `mirrored` ones."""
    states = classes + len(mirrored)
    scoring["classes"], scoring["states"] = classes, states
    scoring["twin"][mirrored] = range(classes, states)
    scoring["share"][:classes], scoring["share"][classes:states] = 1, MIRRORED_SHARE
    scoring["share"][mirrored] -= MIRRORED_SHARE


@step
def score(signature: Record, scoring: Record, column: int) -> float:
    """The SVM's decision value for a class. The column after the classes is `unnatural`."""
    if not signature.filled:
        return 0.0
    folded = signature.sums[column] * scoring.scale[column]
    return folded / math.sqrt(signature.filled) + scoring.bias[column]


@step
def _state_score(signature: Record, scoring: Record, state: int) -> float:
    """The two columns for abstention lie between the classes' own and the mirrored ones."""
    return score(signature, scoring, state if state < scoring.classes else state + 2)


@step
def weigh(decision: Record, signature: Record, scoring: Record, span: int, tracked: bool) -> None:
    """Take a beat, and once a second the evidence of the window, which is `span` beats long."""
    decision.beats += 1
    decision.lost_beats = 0 if tracked else decision.lost_beats + 1
    decision.lost += ((not tracked) - decision.lost) / min(decision.beats, 4 * BEAT_RATE)
    if decision.beats % BEAT_RATE:
        return
    belief, classes, rate = decision.belief, scoring.classes, PHASES / scoring.bout
    weight = min(decision.beats / span, 1.0) * (1 - decision.lost)
    ending = total = 0.0
    for k in range(scoring.states):
        if decision.beats == BEAT_RATE:
            belief[0, k] = scoring.share[k] / classes
        ending += belief[PHASES - 1, k] * rate
    for k in range(scoring.states):
        evidence = scoring.gain * weight * _state_score(signature, scoring, k)
        likelihood, decision.pooled[k] = math.exp(min(max(evidence, -20.0), 20.0)), 0.0
        for phase in range(PHASES - 1, -1, -1):
            entering = belief[phase - 1, k] * rate if phase else ending * scoring.share[k] / classes
            belief[phase, k] = (belief[phase, k] * (1 - rate) + entering) * likelihood + 1e-12
            decision.pooled[k] += belief[phase, k]
        total += decision.pooled[k]
    for k in range(scoring.states):
        if k < classes and scoring.twin[k]:
            decision.pooled[k] += decision.pooled[scoring.twin[k]]
        decision.pooled[k] = math.log(decision.pooled[k] / total)
        for phase in range(PHASES):
            belief[phase, k] /= total
    if signature.filled:
        rarity = signature.sums[classes + 1] * scoring.scale[classes + 1] / signature.filled
        decision.weight = decision.weight * 0.9 + weight + 1e-9
        decision.rarity += (rarity - decision.rarity) * (weight + 1e-9) / decision.weight


@step
def predict(
    decision: Record, signature: Record, scoring: Record, t: float, doubt: int, out: Record
) -> None:
    """Emit a PREDICTION row. `doubt` is a reason against any label that other steps have found."""
    row, classes, age = emit(out, PREDICTION, t), scoring.classes, decision.beats / BEAT_RATE
    shares, said = row.probabilities, row.prediction
    knot = 0
    while knot < AGES - 2 and age > scoring.ages[knot + 1]:
        knot += 1
    along = (age - scoring.ages[knot]) / max(scoring.ages[knot + 1] - scoring.ages[knot], 1e-6)
    along, best, total = min(max(along, 0.0), 1.0), 0, 0.0
    for k in range(classes):
        present = score(signature, scoring, k)
        if scoring.twin[k]:
            present = max(present, _state_score(signature, scoring, scoring.twin[k]))
        terms = (decision.pooled[k], present, scoring.log_prior[k])
        shares[k] = 0.0
        for i in range(3):
            mix = scoring.mixes[knot, i] * (1 - along) + scoring.mixes[knot + 1, i] * along
            shares[k] += mix * terms[i]
        if shares[k] > shares[best]:
            best = k
    top = shares[best]
    for k in range(classes):
        shares[k] = math.exp(shares[k] - top)
        total += shares[k]
    for k in range(classes):
        shares[k] /= total
    unnatural = score(signature, scoring, classes)
    if doubt:
        reason = doubt
    elif decision.lost_beats >= BEAT_RATE or (decision.lost > 0.5 and age >= 1):
        reason = TRACKING_LOST
    elif age < scoring.warm_up:
        reason = WARMING_UP
    elif unnatural > scoring.unnatural or decision.rarity > scoring.rare:
        reason = UNFAMILIAR
    else:  # a label that stands needs a little less, so that it does not blink at the threshold
        needed = scoring.sure - 0.05 * (decision.answer == best + 1)
        reason = ANSWER if 1 / total >= needed else UNSURE
    decision.answer = best + 1 if reason == ANSWER else 0
    said.best, said.reason, said.unnatural, said.rarity = best, reason, unnatural, decision.rarity
