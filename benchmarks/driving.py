"""Distracted against attentive on vehicles that were held out: the driver model, and the rules."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, main
from gazestream import Engine, Recording, load_settings
from support.driving import detection, epochs, held_out, messages


def rules(recordings: Sequence[Recording]) -> dict[str, list[float]]:
    """What each rule measures in each epoch, by the zones of the shipped config."""
    car = load_settings("car").rules
    engine, roles = Engine(rules=car), {zone.name: zone.role for zone in car.zones}
    found: dict[str, list[float]] = {}
    for epoch in recordings:
        said = messages(engine, epoch, "attention")
        glances = list(zip(epoch.samples.zone, np.diff(epoch.samples.t), strict=False))
        away = [seconds for zone, seconds in glances if zone and roles.get(zone) != "road"]
        measures = {
            "time off the road": sum(away),
            "longest glance off the road": max(away, default=0),
            "lowest AttenD buffer": -min(m.attend_buffer for m in said),
            "time in the cabin": sum(s for zone, s in glances if roles.get(zone) == "cabin"),
        }
        for name, value in measures.items():
            found.setdefault(name, []).append(round(value, 6))
    return found


def resampled(recordings: Sequence[Recording], truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """`detection` over resampled vehicles. Every call draws the same ones."""
    subjects, rng = np.array([r.subject for r in recordings]), np.random.default_rng(0)
    rows = [np.flatnonzero(subjects == name) for name in np.unique(subjects)]
    draws = (rng.integers(len(rows), size=len(rows)) for _ in range(500))
    picks = (np.concatenate([rows[i] for i in draw]) for draw in draws)
    return np.array([detection(truth[i], scores[i]) for i in picks])


def run(data: Path) -> list[Figure]:
    every = epochs(data)
    pair = [r for r in every if r.label != "drowsy"]
    truth = np.array([r.label == "distracted" for r in pair])
    two, three = held_out(pair), held_out(every)
    scores = {
        "driver model": np.array([two[r.name]["distracted"] for r in pair]),
        "trained with drowsy too": np.array([three[r.name]["distracted"] for r in pair]),
        **rules(pair),
    }
    results = {name: detection(truth, values) for name, values in scores.items()}
    model = resampled(pair, truth, scores["driver model"])
    gain = model - resampled(pair, truth, np.array(scores["time in the cabin"]))
    for name, draws in [("driver model", model), ("its gain over time in the cabin", gain)]:
        low, high = np.percentile(draws, [2.5, 97.5], axis=0)
        results |= {f"{name}, 95% interval from": low, f"{name}, 95% interval to": high}
    figures = []
    for name, (auc, found) in results.items():
        figures += [
            Figure(f"{name}: AUC", auc, ""),
            Figure(f"{name}: found at 5% false alarms", 100 * found, "%"),
        ]
    said = scores["driver model"] > 0.5
    drowsy = [three[r.name] for r in every if r.label == "drowsy"]
    named = np.mean([max(shares, key=shares.get) == "drowsy" for shares in drowsy])
    return [
        *figures,
        Figure("driver model, most probable class: found", 100 * said[truth].mean(), "%"),
        Figure("driver model, most probable class: false alarms", 100 * said[~truth].mean(), "%"),
        Figure("trained with drowsy too: drowsy epochs called so", 100 * named, "%"),
    ]


if __name__ == "__main__":
    main(run)
