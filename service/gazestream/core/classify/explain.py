"""Why this label: the words that weigh most, in plain terms, and the nearest examples."""

import math
from functools import lru_cache

import numpy as np

from gazestream.core.classify.channels import Channel, Encoding, split_unit
from gazestream.core.classify.model import Model
from gazestream.core.classify.signature import LEVELS, PLACES, permutation, winners
from gazestream.core.classify.tracks import BEAT_RATE
from gazestream.core.jit import Array, Record
from gazestream.core.messages import Example, Word

COMPASS = ["right", "down and right", "down", "down and left"]
COMPASS += ["left", "up and left", "up", "up and right"]
NOUNS = {"fine": "a small saccade", "medium": "a saccade", "coarse": "a change of region"}


def _split(measure: str) -> tuple[str, int]:
    """A measure's name, and the number of points that it looks back over."""
    measure, _ = split_unit(measure)
    name = measure.rstrip("0123456789")
    return name.rstrip("_"), int(measure[len(name) :] or 0)


def _range(low: float, high: float, unit: str) -> str:
    if low <= 0:
        return f"under {high:.2g}{unit}"
    return f"over {low:.2g}{unit}" if high == math.inf else f"{low:.2g}–{high:.2g}{unit}"


def _phrase(measure: str, bins: tuple[float, ...] | int, index: int, zones: tuple[str, ...]) -> str:
    """One bin of one measure."""
    if isinstance(bins, int):
        return COMPASS[round(8 * index / bins) % 8]
    low, high = (-math.inf, *bins, math.inf)[index : index + 2]
    name, _ = _split(measure)
    degrees = "°"
    if split_unit(measure)[1]:  # gaze that covers a range evenly has a spread of a quarter of it
        low, high, degrees = 25 * low, 25 * high, "% of its range"
    sideways = name.endswith("x")
    if name == "zone":
        return f"at {zones[index]}" if index < len(zones) else "elsewhere"
    if name in ("x", "y"):
        if high <= 0 or low >= 1:
            return "above the screen" if high <= 0 else "below the screen"
        edge = f"{max(low, 0):.0%}–{min(high, 1):.0%}"
        return f"at {edge} of the {'width' if sideways else 'height'}"
    if name == "revisit":
        return f"back to a spot of {math.ceil(low)}+ fixations ago" if index else "to a new spot"
    if name in ("dx", "dy", "drift_x", "drift_y", "offset_x", "offset_y"):
        way = (("up", "down"), ("left", "right"))[sideways][low >= 0]
        level = "no way sideways" if sideways else "level"
        size = _range(low, high, degrees) if low >= 0 else _range(-high, -low, degrees)
        text = level if low < 0 < high else f"{size} {way}"
        return f"drifting {text}" if name.startswith("drift") else text
    forms = {
        "duration": ("held {}", " s"),
        "pause": ("after a gap of {}", " s"),
        "drift": ("drifting {}", "°"),
        "spread_x": ("{} sideways", "°"),
        "spread_y": ("{} up and down", "°"),
        "size": ("{}", degrees),
    }
    form, unit = forms[name]
    return form.format(_range(low, high, unit))


def _subject(channel: Channel) -> str:
    name, count = _split(next(iter(channel.bins)))
    if channel.track == "glance":
        return "a glance"
    if channel.track != "beat":
        if count > 1:
            return f"over {count} fixations, a shift"
        return NOUNS[channel.track] if count or name in ("pause", "revisit") else "a fixation"
    if name.startswith("spread"):
        return f"over {count / BEAT_RATE:g} s, gaze spread"
    if name.startswith("offset"):
        return f"from its place of the last {count / BEAT_RATE:g} s, gaze lying"
    return f"in {count / BEAT_RATE:g} s, gaze moving" if count else "gaze"


def describe(encoding: Encoding, word: int) -> str:
    """A word in plain terms, such as "a saccade right, 2–5°, then left, over 5°"."""
    for channel in encoding.channels:
        for length in channel.lengths:
            if word >= channel.alphabet**length:
                word -= channel.alphabet**length
                continue
            indices = np.reshape(np.unravel_index(word, channel.sizes * length), (length, -1))
            symbols = (
                ", ".join(
                    _phrase(measure, bins, index, encoding.zones)
                    for (measure, bins), index in zip(channel.bins.items(), symbol, strict=True)
                )
                for symbol in indices.tolist()
            )
            return f"{_subject(channel)} {', then '.join(symbols)}"
    raise IndexError("the encoding has no such word")


@lru_cache(maxsize=4)
def _words_of_tokens(seed: int) -> Array:
    return np.argsort(permutation(seed), axis=None) // len(LEVELS)


def weighty_words(model: Model, dictionary: Record, label: int, count: int = 5) -> list[Word]:
    """The window's words that most raise this class above the others."""
    card, tokens = model.card, winners(dictionary["signature"]["slots"])
    weights = model.table[tokens] * np.array(card.scale) / math.sqrt(max(len(tokens), 1))
    scores = weights.sum(axis=0) + card.bias
    columns = [max(card.columns_of(name), key=scores.__getitem__) for name in card.classes]
    lead = weights[:, columns[label]] - weights[:, columns].mean(axis=1)
    words, which = np.unique(_words_of_tokens(card.encoding.seed)[tokens], return_inverse=True)
    totals = np.bincount(which, lead, len(words))
    return [
        Word(
            describe(card.encoding, int(words[i])),
            int(dictionary["counts"][words[i]]),
            round(float(totals[i]), 4),
        )
        for i in np.argsort(-totals, kind="stable")[:count]
        if totals[i] > 0
    ]


def similarities(model: Model, tokens: Array) -> Array:
    """A signature's similarity to each of the bank: weighted matches ÷ √(filled × filled)."""
    matches = model.bank[:, tokens // PLACES] == (tokens % PLACES + 1).astype(np.uint8)
    filled = np.count_nonzero(model.bank, axis=1) * len(tokens)
    return matches @ model.weights[tokens] / np.sqrt(np.maximum(filled, 1))


def nearest_examples(model: Model, tokens: Array, count: int = 3) -> list[Example]:
    alike = similarities(model, tokens)
    nearest = np.argsort(-alike, kind="stable")[:count]
    found = ((model.card.examples[int(i)], round(float(alike[i]), 3)) for i in nearest)
    return [Example(*example, similarity) for example, similarity in found if similarity]
