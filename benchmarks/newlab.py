"""Models on set-ups that they have not seen. Takes minutes."""

from dataclasses import replace

import numpy as np

from benchmarks.harness import Figure, main
from gazestream import Engine, Fov, load_model, read_recordings, train
from gazestream.core.classify.decision import UNFAMILIAR
from gazestream.model import metrics
from gazestream.model.corpus import labelled
from gazestream.model.fit.foreign import learn_foreign
from gazestream.model.fit.mirror import mirror_image
from gazestream.model.protocols import Outcomes, cold
from gazestream.model.windows import cut
from support.labs import LOOK, every_setup, read_or_look
from support.rates import resampled

WINDOW = 20
HOMES = {"screen": ["sedentary"], "head-mounted": ["desktop", "eyesyn_pupil"]}
"""Each model's own data, and any other from the same lab and tracker."""


def labels(work, outcomes):
    shares = [c for own in metrics.by_dataset(outcomes, "lr").values() for c in own.values()]
    return [
        *(Figure(f"{work}: {k}", v, "") for k, v in metrics.right_and_wrong(outcomes).items()),
        Figure(f"{work}: worst set-up, wrong", max(c["wrong"] for c in shares), ""),
    ]


def widened(recording, factor):
    return replace(recording, fov=Fov(*np.multiply(recording.fov, factor)))


def general(recordings, engines):
    """`engines` has, for each set-up, a model that was trained without it."""
    rng = np.random.default_rng(0)

    def tried(change=lambda r: r, length=WINDOW):
        return Outcomes.join(cold(engines[r.dataset], [change(r)], length) for r in recordings)

    def first_minute(r):
        return replace(r, samples=cut(r.samples, 0, 60))

    changes = {
        "field of view × 1.5": lambda r: widened(r, 1.5),
        "field of view ÷ 1.5": lambda r: widened(r, 1 / 1.5),
        "field of view not given": lambda r: replace(r, fov=None),
        "mirrored (simulated)": mirror_image,
        "first minutes": first_minute,
        "first minutes at 25 Hz": lambda r: resampled(first_minute(r), 25, rng),
        "first minutes at 1,000 Hz": lambda r: resampled(first_minute(r), 1000, rng),
    }
    plain = tried()
    figures = labels("general", plain)
    figures.append(Figure("general: calibration error", metrics.calibration_error(plain), ""))
    for name, own in metrics.by_dataset(plain, ("look", "read")).items():
        for label, shares in own.items():
            figures += [Figure(f"{name}, {label}: {k}", v, "") for k, v in shares.items()]
    for length in (5, 10):
        figures += labels(f"general, {length} s", tried(length=length))
    for name, change in changes.items():
        figures += labels(f"general, {name}", tried(change))
    return figures


def lund(data):
    """Looking at pictures and films at 200 and 500 Hz. It had no part in any choice."""
    files = (read_recordings(path)[0] for path in sorted(data.glob("lund/*.csv")))
    viewings = [replace(r, label="look", fov=Fov(31.7, 25.2)) for r in files]
    return labels("general on lund", cold(Engine(load_model()), labelled(viewings), WINDOW))[:2]


def as_read_or_look(model, recordings):
    """Cold windows of a richer model. For `look`, any kind of looking is right."""
    outcomes = Outcomes.join(
        replace(own, truth=np.full(len(own), int(r.label == "read")))
        for r in recordings
        for own in [cold(Engine(model), [replace(r, label="read")], WINDOW)]
    )
    guess = np.array(model.classes)[outcomes.guess]
    right = np.where(outcomes.truth, guess == "read", np.isin(guess, [*LOOK["look"], "search"]))
    return replace(
        outcomes, probabilities=np.eye(2)[np.where(right, outcomes.truth, 1 - outcomes.truth)]
    )


def away(name, recordings):
    """Half of the other set-ups at a time are kept out of the foreign gaze, and tested."""
    model, own = load_model(name), [r for r in recordings if r.dataset == HOMES[name][0]]
    others, parts = sorted({r.dataset for r in recordings} - {HOMES[name][0]}), []
    scored = [replace(r, samples=cut(r.samples, 0, 100)) for r in read_or_look(recordings)]
    for tested in (others[::2], others[1::2]):
        foreign = [r for r in recordings if r.dataset not in {*tested, *HOMES[name]}]
        unseen = [r for r in scored if r.dataset in tested]
        parts.append(as_read_or_look(learn_foreign(model, own, foreign), unseen))
    outcomes, work = Outcomes.join(parts), f"{name} on other set-ups"
    unfamiliar = outcomes.balance @ (outcomes.reason == UNFAMILIAR)
    return [*labels(work, outcomes), Figure(f"{work}: unfamiliar", unfamiliar, "")]


def run(data):
    everything = every_setup(data)
    recordings = read_or_look(everything)
    engines = {
        name: Engine(train([r for r in recordings if r.dataset != name], WINDOW, general=True))
        for name in {r.dataset for r in recordings}
    }
    figures = general(recordings, engines) + lund(data)
    return figures + [figure for name in HOMES for figure in away(name, everything)]


if __name__ == "__main__":
    main(run)
