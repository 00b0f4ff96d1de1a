"""What trackers send over MQTT: JSON samples, JSON frames and binary frames."""

import math
import re
import struct
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any, NotRequired, Required

import numpy as np
import pydantic_core
from pydantic import ConfigDict, Field, OnErrorOmit, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from gazestream.core.classify.model import Degrees
from gazestream.core.packing import row_width
from gazestream.core.samples import (
    BINARY,
    MIN_CONFIDENCE,
    ROW_COLUMNS,
    TEXT_COLUMNS,
    Packed,
    Samples,
    Setup,
)
from gazestream.core.signal.clock import HOLD, HOLE
from gazestream.core.trials.marks import Marker
from gazestream.errors import GazestreamError, first_problem

MAX_BYTES = 1 << 20
MAX_SAMPLES = 1 << 16
MAX_SECONDS = 3600
_BRIEF = int(MAX_SECONDS / HOLE)
"""So few samples cannot cover that."""
BRIEF_SIZES = frozenset(range(16, 16 * _BRIEF + 1, 16))
"""A binary frame of one of these sizes needs no further check."""
FORMS = (("x", "y"), ("zone",), ("yaw", "pitch"))
"""The ways to give gaze. Of several in one message, the first counts."""
_NOT_PASSED_ON = {"confidence", *(key for keys in FORMS for key in keys)}

Time = Annotated[float, Field(allow_inf_nan=False)]
Text = Annotated[str, Field(max_length=256)]
Number = float | None
Numbers = Annotated[list[Number], Field(fail_fast=True)]
Label = Text | int | None
_STRICT = ConfigDict(strict=True)


@with_config(_STRICT)
class Sample(TypedDict, total=False):
    """One sample: `x` and `y`, `yaw` and `pitch`, or `zone`. Null is lost tracking."""

    t: Required[Time]
    x: Number
    y: Number
    yaw: Number
    pitch: Number
    zone: Text | None
    confidence: Number
    speed_kmh: Number
    head_yaw: Number
    head_pitch: Number
    eyelid: Number
    # Trackers and experiments put all sorts under these names, and the gaze is good all the same.
    pupil: OnErrorOmit[Number]
    target_x: OnErrorOmit[Number]
    target_y: OnErrorOmit[Number]
    trial: OnErrorOmit[Label]
    stimulus: OnErrorOmit[Label]


@with_config(_STRICT)
class Frame(TypedDict, total=False):
    """Samples, as an array for each key. Beside the gaze, one value may stand for all."""

    t: Required[Annotated[list[Time], Field(max_length=MAX_SAMPLES, fail_fast=True)]]
    x: Numbers
    y: Numbers
    yaw: Numbers
    pitch: Numbers
    zone: Annotated[list[Text | None], Field(fail_fast=True)]
    confidence: Numbers | Number
    speed_kmh: Numbers | Number
    head_yaw: Numbers | Number
    head_pitch: Numbers | Number
    eyelid: Numbers | Number
    pupil: OnErrorOmit[Numbers | Number]
    target_x: OnErrorOmit[Numbers | Number]
    target_y: OnErrorOmit[Numbers | Number]
    trial: OnErrorOmit[Annotated[list[Label], Field(fail_fast=True)] | Label]
    stimulus: OnErrorOmit[Annotated[list[Label], Field(fail_fast=True)] | Label]


@with_config(_STRICT)
class Info(TypedDict):
    """What a source says of itself."""

    fov: NotRequired[tuple[Degrees, Degrees] | None]
    setup: NotRequired[Setup | None]
    speed: NotRequired[Annotated[float, Field(ge=0.001, allow_inf_nan=False)] | None]


@with_config(_STRICT)
class MarkerKeys(TypedDict, total=False):
    """Starts a trial. With null for its names, ends one. `t` is on the gaze's clock."""

    t: Time | None
    trial: Label | Time
    stimulus: Label | Time


_SAMPLE, _FRAME, _INFO, _MARKER = (
    TypeAdapter(shape).validator for shape in (Sample, Frame, Info, MarkerKeys)
)
_LOOKS_LIKE_FRAME = re.compile(rb'"t"\s*:\s*\[').search
_EMPTY = re.compile(rb'(?<=[:,\[\s])""')
_HAS_EMPTY = re.compile(b'""').search  # in half the time of `in`


def read_json(payload: bytes) -> Samples:
    if _HAS_EMPTY(_sized(payload)):
        payload = _EMPTY.sub(b"null", payload)
    found = _as_frame(payload)
    count = len(found["t"])
    if count <= _BRIEF and (rows := _as_rows(found, count)) is not None:
        return rows
    for key, values in found.items():
        if not isinstance(values, list):
            values = [values] * count
        elif len(values) != count:
            raise GazestreamError(f"t has {count} values, but {key} has {len(values)}")
        if key in TEXT_COLUMNS:
            found[key] = np.array(["" if name is None else str(name) for name in values], object)
        else:
            found[key] = np.array(values, np.float64)
    gaze = {key: found[key] for key in _form(found)}
    if "confidence" in found:
        lost = found["confidence"] < MIN_CONFIDENCE
        for key, values in gaze.items():
            values[lost] = "" if key == "zone" else np.nan
    others = {key: values for key, values in found.items() if key not in _NOT_PASSED_ON}
    return _short(Samples(**gaze, **others))


@lru_cache(1024)
def _row_form(count: int, *keys: str) -> tuple[int, dict[str, slice], Callable[..., bytes]]:
    """The width of the rows for these keys or 0, where each key's values go, and their packer."""
    width = row_width(*keys)
    places = {key: slice(place, None, width) for place, key in enumerate(ROW_COLUMNS)}
    return width, places, struct.Struct(f"{count * width}d").pack


def _as_rows(found: dict[str, Any], count: int) -> Packed | None:
    """None unless rows can hold these. For a few samples, it is much quicker than making arrays."""
    width, places, pack = _row_form(count, *found)
    if not width:
        return None
    values = [math.nan] * (count * width)
    try:
        for key, column in found.items():
            values[places[key]] = column if type(column) is list else [column] * count
        return Packed(pack(*values), width)
    except struct.error:  # some are null
        return Packed(np.array(values, float).tobytes(), width)
    except ValueError:  # a column of another length
        return None


def _form(found: dict[str, Any]) -> tuple[str, ...]:
    for keys in FORMS:
        if keys[0] in found and keys[-1] in found:
            return keys
    if "eyelid" in found or "head_yaw" in found:
        raise GazestreamError("a sample needs yaw and pitch too; send null if the eyes are lost")
    raise GazestreamError("a sample needs x and y, or zone, or yaw and pitch, beside t")


def _as_frame(payload: bytes) -> Any:
    if _LOOKS_LIKE_FRAME(payload):
        try:
            return _validated(_FRAME, payload)
        except GazestreamError:
            if not _is_sample(payload):  # else the list belongs to a `t` within another key
                raise
    return {key: [value] for key, value in _validated(_SAMPLE, payload).items()}


def _is_sample(payload: bytes) -> bool:
    with suppress(ValueError, AttributeError):
        return not isinstance(pydantic_core.from_json(payload).get("t"), list)
    return False


def read_binary(payload: bytes) -> Samples:
    if len(_sized(payload)) % 16:
        raise GazestreamError(f"a binary frame has 16 bytes a sample, but this has {len(payload)}")
    return _short(Packed(payload))


def read_info(payload: bytes) -> Info:
    return _validated(_INFO, _sized(payload))


def read_marker(payload: bytes) -> Marker:
    keys = _validated(_MARKER, _sized(payload))
    if "trial" not in keys and "stimulus" not in keys:
        raise GazestreamError('a marker needs trial or stimulus; "trial": null ends a trial')
    names = (None if keys.get(key) is None else str(keys[key]) for key in ("trial", "stimulus"))
    return Marker(keys.get("t"), *names)


def write_marker(marker: Marker) -> bytes:
    return pydantic_core.to_json(marker._asdict())


def write_frame(samples: Samples) -> tuple[str, bytes]:
    """The end of the topic, and the payload: binary, unless it cannot hold these samples."""
    if samples.columns().keys() == set(BINARY.names or ()):
        rows = np.empty(len(samples), BINARY)
        rows["t"], rows["x"], rows["y"] = samples.t, samples.x, samples.y
        return "gaze/binary", rows.tobytes()
    samples = samples[np.isfinite(samples.t)]
    frame = {key: values.tolist() for key, values in samples.columns().items()}
    return "gaze", pydantic_core.to_json(frame, inf_nan_mode="null")


def _sized(payload: bytes) -> bytes:
    if len(payload) > MAX_BYTES:
        raise GazestreamError("the message is too large; the limit is 1 MiB")
    return payload


def _validated(validator: Any, payload: bytes) -> Any:
    try:
        return validator.validate_json(payload)
    except ValidationError as error:
        raise GazestreamError(first_problem(error).describe("the message")) from None


def _short(samples: Samples) -> Samples:
    """Each second of a frame asks for a prediction, so its time needs a limit as its size does."""
    if len(samples) > _BRIEF:
        with np.errstate(all="ignore"):
            steps = np.diff(samples.t)
        if steps[(steps > 0) & (steps <= HOLD)].sum() > MAX_SECONDS:
            raise GazestreamError(
                "the frame covers more than the limit of an hour; if t is in milliseconds, "
                "send seconds"
            )
    return samples
