"""The way of a sample through the engine: one compiled call for each message."""

import math

import numpy as np
from numba import carray

from gazestream.core.classify.classifier import CLASSIFIER, MODEL, take_frame
from gazestream.core.classify.decision import ANSWER, TRACKING_LOST, UNFAMILIAR, predict
from gazestream.core.classify.frames import FRAME_RATE, frame_end, next_frame
from gazestream.core.events import EVENTS, FIXATION, ROWS, ROWS_A_SAMPLE, SECOND, emit, rounded
from gazestream.core.jit import Array, HotKernel, Record, clear, pointer, record, record_at, step
from gazestream.core.packing import APART
from gazestream.core.port import PORT, ROOM
from gazestream.core.rules.apply import RULES, apply_rules, restart_rules
from gazestream.core.rules.plan import PLAN
from gazestream.core.samples import NARROW
from gazestream.core.signal.clock import CLOCK, DROP, FILL, MAX_TIME, RESTART, SAMPLE, TAKE, admit
from gazestream.core.signal.fixations import DETECTOR, close, detect
from gazestream.core.signal.glances import GLANCE, begin, steady_zone
from gazestream.core.signal.health import (
    CLOCK_JUMP,
    HEALTH,
    NO_TIME,
    measure_health,
    plausible,
    report_fault,
)
from gazestream.core.signal.rhythm import REGULAR, RHYTHM, follow_rhythm
from gazestream.core.signal.shapes import zone_at
from gazestream.core.signal.zones import LOST, MAX_ZONES

MORE, ENDS, PAUSES, FORGETS = 0, 1, 2, 4
"""Flags: the stream ends after these samples; return after each sample that emits a row; nobody
will collect the times."""
QUIET, DONE, STILL = -1, -2, -3
"""All samples are processed. They moved the stream on and emitted no row; or some; or the clock
took none of them."""

FROZEN = 3 * SECOND // 2
"""No eye holds one position to the last digit for this long."""
NAMES = 256
"""A named zone comes as its index in the rules - LOST, plus NAMES × (its symbol + 1)."""

STATE = record(
    ("named", "?"),  # zones arrive by name, not as positions
    ("foreign", "?"),  # the source is not of the model's kind
    ("zone_symbols", "i1", MAX_ZONES - LOST),  # by the rules' zone - LOST
    ("running", "?"),
    ("started_at", "i8"),
    ("predicted_at", "i8"),
    ("t", "f8"),
    ("offered", SAMPLE),  # to the clock
    ("clock", CLOCK),
    ("health", HEALTH),
    ("detector", DETECTOR),
    ("rhythm", RHYTHM),
    ("glance", GLANCE),  # of positions, for a model of zones
    ("rules", RULES),
    ("classifier", CLASSIFIER),
)
"""All of a stream but its ring of words."""


@step
def _predict(state: Record, model: Record, now: int, t: float, out: Record) -> None:
    classifier, health, doubt = state.classifier, state.health, ANSWER
    frozen = classifier.frames.tip_at - classifier.frames.moved_at > FROZEN and not model.by_zone
    patterned = model.general and state.rhythm.repeats >= REGULAR  # it spells the words of reading
    if state.foreign:
        doubt = UNFAMILIAR
    elif not state.named and health.seconds > 1 and health.tracked < 0.35 * health.seconds:
        doubt = TRACKING_LOST
    elif frozen or patterned:
        doubt = UNFAMILIAR
    state.predicted_at = now
    if model.scoring.classes:
        predict(classifier.decision, classifier.dictionary.signature, model.scoring, t, doubt, out)


@step
def _emit_fixation(detector: Record, plan: Record, t: float, out: Record) -> None:
    row = emit(out, FIXATION, t).fixation
    row.start, row.end, row.cut_short = detector.start, detector.end, detector.cut_short
    row.x, row.y = detector.x / plan.width, detector.y / plan.height
    row.rounded_x, row.rounded_y = rounded(row.x, 1e5), rounded(row.y, 1e5)
    row.zone = zone_at(plan.shapes, plan.drawn, row.x, row.y)


@step
def _take(
    state: Record, ring: Array, model: Record, table: Array, plan: Record, out: Record
) -> None:
    """Process the sample that the clock has let through."""
    clock, classifier, named = state.clock, state.classifier, state.named
    sample, now = clock.sample, clock.now
    if not state.running:
        if classifier.frames.count:
            clear(classifier)
        clear(classifier.frames)  # all that a clock of less than a frame has touched
        state.running, state.started_at, state.predicted_at, classifier.zone = True, now, now, -1
        clock.step = 0.0
        begin(state.glance, LOST, now)
    if named:
        zone, symbol = sample.zone % NAMES + LOST, sample.zone // NAMES - 1
    else:
        zone = zone_at(plan.shapes, plan.drawn, sample.x, sample.y)
        symbol = np.int64(state.zone_symbols[zone - LOST])
        if clock.step > max(0.1, 2.5 * clock.interval):
            classifier.zone = -1  # a position does not hold through a hole
    x, y = sample.x * plan.width, sample.y * plan.height
    frames = classifier.frames
    while model.span and next_frame(frames, now - state.started_at, x, y, clock.interval):
        take_frame(classifier, model, ring, table, plan.width, plan.height)
        end = state.started_at + frame_end(frames.count)
        if end - state.predicted_at > SECOND - SECOND // FRAME_RATE - 2:
            _predict(state, model, end, sample.t - (now - end) / SECOND, out)
    due = state.predicted_at + SECOND - 1
    if now > due:  # frames wait while loss may be bridged
        _predict(state, model, due, sample.t - (now - due) / SECOND, out)
    measure_health(state.health, clock, (classifier.zone if named else symbol) >= 0, named)
    ended = named and classifier.zone >= 0 and symbol != classifier.zone
    if model.by_zone and not named:
        elapsed = int(min(clock.step, clock.interval) * SECOND)
        steady = steady_zone(state.glance, zone, elapsed, plan.limits.min_glance)
        symbol = np.int64(state.zone_symbols[steady - LOST])
    classifier.zone, state.t = symbol, sample.t
    if not named and detect(state.detector, now, sample.t, x, y):
        _emit_fixation(state.detector, plan, sample.t, out)
        follow_rhythm(state.rhythm, state.detector.start, state.detector.x, state.detector.y)
        ended = True
    if ended and state.predicted_at < now:
        _predict(state, model, now, sample.t, out)
    if plan.active:
        apply_rules(state.rules, plan, now, sample, zone, named, out)


@step
def _stop(state: Record, plan: Record, out: Record) -> None:
    """Close what is open, because the stream ended or its clock broke."""
    if close(state.detector):
        _emit_fixation(state.detector, plan, state.t, out)
    restart_rules(state.rules, plan, state.t, out)
    state.running = False


@step
def _read(sample: Record, values: Array, halves: Array, at: int, width: int, named: bool) -> None:
    """Numbers are as precise as a binary frame, so that every way in gives the same result."""
    row = values[at : at + width]
    sample.t = row[0]
    if width == APART:
        count = len(values) // NARROW
        sample.x, sample.y = halves[2 * count + at], halves[3 * count + at]
    elif width == NARROW:
        sample.x, sample.y = halves[2 * at + 2], halves[2 * at + 3]
    elif named:
        sample.x, sample.y, sample.zone = math.nan, math.nan, int(row[1])
    else:
        sample.x, sample.y = np.float32(row[1]), np.float32(row[2])
    sample.pupil = np.float32(row[3]) if width > 3 else math.nan
    sample.speed = row[4] if width > 4 else math.nan
    sample.has_face = False
    if width > 5:
        sample.eyelid = np.float32(row[5])
        sample.head_yaw = np.float32(row[6]) if width > 6 else math.nan
        sample.head_pitch = np.float32(row[7]) if width > 7 else math.nan
        sample.has_face = math.isfinite(sample.eyelid) or math.isfinite(sample.head_yaw)


@step
def _note_taken(port: Record, sample: Record) -> None:
    port.times[port.taken] = sample.t
    port.taken += 1
    if 0 < sample.pupil < math.inf:  # trackers write 0 or less for none
        port.pupils[2 * port.sized], port.pupils[2 * port.sized + 1] = sample.t, sample.pupil
        port.sized += 1


@HotKernel
def push(port_at: int, out_at: int, frame: bytes, width: int, start: int, flags: int) -> int:
    """Process a frame's samples from `start` on. Return where to go on, or how they ended.

    Before it goes on, the caller reads the rows and collects the port's times.
    """
    port, out = record_at(port_at, PORT), record_at(out_at, EVENTS)
    state, model = record_at(port.state, STATE), record_at(port.model, MODEL)
    ring, plan = carray(pointer(port.ring), port.ring_length, np.uint16), record_at(port.plan, PLAN)
    table = carray(pointer(port.table), (port.table_rows, port.table_columns), np.int16)
    values, halves = np.frombuffer(frame, np.float64), np.frombuffer(frame, np.float32)
    clock, named, count, i = state.clock, state.named, len(values) // max(width, NARROW), start
    out.count, before = 0, state.t
    while i < count + (flags & ENDS):
        if out.count > ROWS - ROWS_A_SAMPLE or port.taken == ROOM or (out.count and flags & PAUSES):
            return i
        end = i == count
        if not end:
            _read(state.offered, values, halves, i * width, width, named)
        verdict, t = admit(clock, state.offered, named, end), state.offered.t
        i += verdict <= TAKE
        if not end and not abs(t) < MAX_TIME and clock.timeless % 200 == 1:
            report_fault(out, state.t, NO_TIME, t)
        usable = verdict != DROP and plausible(state.health, clock, named, verdict == FILL, out)
        if state.running and (end if verdict == DROP else verdict == RESTART or not usable):
            _stop(state, plan, out)
            if verdict == DROP and state.predicted_at < clock.now + (clock.now == state.started_at):
                _predict(state, model, clock.now, state.t, out)
            elif usable:
                report_fault(out, clock.sample.t, CLOCK_JUMP, clock.step)
        if usable:
            _take(state, ring, model, table, plan, out)
            if verdict != FILL and not flags & FORGETS:
                _note_taken(port, clock.sample)
            if verdict == RESTART:  # so that the rows of one call are all on one clock
                return i
    return STILL if state.t == before else DONE if out.count else QUIET
