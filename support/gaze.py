"""Simulated gaze for tests. No accuracy is quoted from it."""

import numpy as np

from gazestream import Recording, Samples

STYLES = ("read", "scan", "stare")


def simulated(seconds=20, style="read", seed=0, rate=60, start=0.0, blinks=True):
    """Fixations along lines of text, all over the screen, or near one place."""
    rng = np.random.default_rng(seed)
    count = int(seconds * 8) + 2
    ends = np.cumsum(0.12 + rng.gamma(2, 0.25 if style == "stare" else 0.06, count))
    if style == "read":
        along = np.cumsum(rng.normal(0.05, 0.025, count))
        places = np.c_[0.2 + along % 0.6, 0.2 + along // 0.6 * 0.04 % 0.6]
    else:
        places = np.zeros((count, 2))
        for i in range(1, count):
            jump = rng.normal(0, rng.lognormal(-3.3 if style == "stare" else -2.5, 0.6), 2)
            places[i] = np.clip(0.85 * places[i - 1] + jump, -0.45, 0.45)
        places += 0.5
    t = np.arange(int(seconds * rate) + 1) / rate
    x, y = (places[np.searchsorted(ends, t)] + rng.normal(0, 0.002, (len(t), 2))).T
    for blink in rng.uniform(0, seconds, int(seconds / 6) * blinks):
        x[(t > blink) & (t < blink + 0.15)] = y[(t > blink) & (t < blink + 0.15)] = np.nan
    return Samples(t + start, x.astype(np.float32), y.astype(np.float32))


def dataset(people=3, seconds=40, styles=STYLES[:2]):
    return [
        Recording(f"p{i}_{style}", simulated(seconds, style, 10 * i + k, 30), style, f"p{i}")
        for i in range(people)
        for k, style in enumerate(styles)
    ]


def write(samples, path):
    rows = zip(samples.t.tolist(), samples.x.tolist(), samples.y.tolist(), strict=True)
    path.write_text("t,x,y\n" + "".join(f"{t!r},{x!r},{y!r}\n" for t, x, y in rows))
    return path


def write_dataset(recordings, folder):
    folder.mkdir(exist_ok=True)
    lines = [
        f"{write(r.samples, folder / f'{r.name}.csv').name},{r.label},{r.subject}\n"
        for r in recordings
    ]
    (folder / "manifest.csv").write_text("path,label,subject\n" + "".join(lines))
    return folder
