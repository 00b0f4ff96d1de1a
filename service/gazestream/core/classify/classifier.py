"""The classifier's steps in a row: from a frame of gaze to the running decision."""

import math

from gazestream.core.classify.decision import DECISION, SCORING, weigh
from gazestream.core.classify.dictionary import DICTIONARY, add_words, end_beat
from gazestream.core.classify.frames import FRAME_RATE, FRAMES
from gazestream.core.classify.tracks import (
    BEAT,
    BEAT_RATE,
    GLANCE,
    RADII,
    TRACK,
    TRACKS,
    ZONE,
    add_point,
    follow_fixations,
    follow_glances,
)
from gazestream.core.classify.words import SPELLING, SYMBOLS, spell
from gazestream.core.jit import Array, Record, record, step

MODEL = record(
    ("span", "i8"),  # in beats
    ("seed", "i8"),
    ("by_zone", "?"),
    ("general", "?"),
    ("scoring", SCORING),
    ("spelling", SPELLING),
)
"""A packed model, less its table. Streams share it."""

CLASSIFIER = record(
    ("frames", FRAMES),
    ("zone", "i8"),  # the symbol that holds, negative for loss
    ("decision", DECISION),
    ("tracks", TRACK, len(TRACKS)),
    SYMBOLS,
    ("dictionary", DICTIONARY),
)


@step
def take_frame(
    state: Record, model: Record, ring: Array, table: Array, width: float, height: float
) -> None:
    """Spell the points that the last frame completed, and count their words."""
    frames, spelling = state.frames, model.spelling
    on_beat = frames.count % (FRAME_RATE // BEAT_RATE) == 0
    end = state.dictionary.head
    for index in range(len(TRACKS) if on_beat else len(RADII)):
        track, wanted = state.tracks[index], spelling.wanted[index]
        if not wanted:
            continue
        if index == BEAT:
            add_point(track, wanted, frames.x, frames.y, width, height)
            track.values[ZONE] = state.zone if state.zone >= 0 else math.nan
        elif index == GLANCE:
            if not follow_glances(track, state.zone):
                continue
        elif not follow_fixations(track, wanted, frames, RADII[index], width, height):
            continue
        end = spell(spelling, state.tracks, index, state.symbols, ring, end)
    if end > state.dictionary.head:
        add_words(state.dictionary, ring, end, model.seed, table)
    if on_beat:
        end_beat(state.dictionary, ring, model.span, model.seed, table)
        tracked = state.zone >= 0 if model.by_zone else frames.x == frames.x
        weigh(state.decision, state.dictionary.signature, model.scoring, model.span, tracked)
