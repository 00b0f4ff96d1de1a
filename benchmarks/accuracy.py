"""Accuracy, calibration and abstention on people held out, beside the baselines. Takes minutes."""

import csv
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

from benchmarks.baselines import baselines
from benchmarks.harness import Figure, main
from gazestream import Engine, load_model, read_dataset, train
from gazestream.model import metrics
from gazestream.model.corpus import labelled
from gazestream.model.protocols import Outcomes, cold, switches
from gazestream.model.splits import split
from gazestream.model.windows import cut
from support.rates import resampled, words_at_other_rates


def trained(sets):
    return list(map(Engine, Parallel(2)(delayed(train)(recordings) for recordings in sets)))


def described(work, outcomes):
    answered = outcomes[outcomes.reason == 0]
    return [
        Figure(f"{work}: accuracy", metrics.accuracy(outcomes), ""),
        Figure(f"{work}: half of its 95% interval", np.ptp(metrics.interval(outcomes)) / 2, ""),
        Figure(f"{work}: calibration error", metrics.calibration_error(outcomes), ""),
        Figure(f"{work}: answered", len(answered) / len(outcomes), ""),
        Figure(f"{work}: answers right", metrics.accuracy(answered), ""),
    ]


def people_held_out(name, recordings):
    folds = split(recordings, 6, "people")
    tests = list(zip(trained(own for own, _ in folds), (test for _, test in folds), strict=True))
    figures = []
    for length in (30, 10):
        outcomes, work = (
            Outcomes.join(cold(*pair, length) for pair in tests),
            f"{name}, cold {length} s",
        )
        figures += described(work, outcomes)
        for peer, score in baselines(folds, length).items():
            figures.append(Figure(f"{work}: accuracy", metrics.accuracy(outcomes), "", peer, score))
    live, work = Outcomes.join(switches(*pair) for pair in tests), f"{name}, switching"
    figures += described(work, live)
    figures += [
        Figure(f"{work}: label changes", metrics.changes_a_minute(live, True), "a minute"),
        Figure(
            f"{work}: most probable class changes",
            metrics.changes_a_minute(live, False),
            "a minute",
        ),
        Figure(f"{work}: median delay", metrics.median_delay(live), "s"),
    ]
    for rate in (60, 120, 500):
        rng = np.random.default_rng(rate)
        outcomes = Outcomes.join(
            cold(engine, [resampled(r, rate, rng)], 30) for engine, test in tests for r in test
        )
        figures.append(Figure(f"{name}, cold 30 s at {rate} Hz", metrics.accuracy(outcomes), ""))
    return figures


def unseen_material(data, recordings):
    """Each of the three sets of material is held out, and a third of the people with it."""
    with (data / "sedentary" / "manifest.csv").open() as file:
        material = ["ABC".index(row["stimuli"]) for row in csv.DictReader(file)]
    rows = list(zip(recordings, material, split(recordings, 3, "people").folds, strict=True))
    pairs = [(kind, fold) for kind in range(3) for fold in range(3)]
    engines = trained([r for r, m, k in rows if m != kind and k != fold] for kind, fold in pairs)
    tests = ([r for r, m, k in rows if (m, k) == pair] for pair in pairs)
    outcomes = Outcomes.join(
        cold(e, test, 30) for e, test in zip(engines, tests, strict=True) if test
    )
    return [Figure("sedentary, cold 30 s, new material too", metrics.accuracy(outcomes), "")]


def taught(recordings):
    """A minute of each task from one person, tried on the rest of their recordings."""
    people = [
        [r for r in recordings if r.subject == s] for s in sorted({r.subject for r in recordings})
    ]

    def part(own, start, end):
        return [replace(r, samples=cut(r.samples, start, end)) for r in own]

    engines = trained(part(own, 0, 60) for own in people)
    outcomes = Outcomes.join(
        cold(e, part(own, 60, np.inf), 30) for e, own in zip(engines, people, strict=True)
    )
    return described("desktop, taught for a minute", outcomes)


def run(data):
    sedentary, desktop = (labelled(read_dataset(data / name)) for name in ("sedentary", "desktop"))
    foreign = cold(Engine(load_model("screen")), desktop, 30)
    return [
        *people_held_out("sedentary", sedentary),
        *unseen_material(data, sedentary),
        *people_held_out("desktop", desktop),
        *taught(desktop),
        *(
            Figure(f"lund at 500 and 30 Hz: {name}", same, "", "other viewings", others)
            for name, (same, others) in words_at_other_rates(data).items()
        ),
        *described("desktop through the screen model, undeclared", foreign),
    ]


if __name__ == "__main__":
    main(run)
