"""What trackers send over MQTT: JSON samples, JSON frames and binary frames."""

import re
from contextlib import suppress
from typing import Annotated, Any, NotRequired

import numpy as np
import pydantic_core
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from gazestream.core.classify.model import Degrees
from gazestream.core.samples import MIN_CONFIDENCE, Samples, Setup
from gazestream.core.signal.clock import HOLD, HOLE
from gazestream.errors import GazestreamError, first_problem

MAX_BYTES = 1 << 20
MAX_SAMPLES = 1 << 16
MAX_SECONDS = 3600
BINARY = np.dtype([("t", "<f8"), ("x", "<f4"), ("y", "<f4")])

Time = Annotated[float, Field(allow_inf_nan=False)]
ZoneName = Annotated[str, Field(max_length=256)]
_STRICT = ConfigDict(strict=True)


@with_config(_STRICT)
class Sample(TypedDict):
    """One sample: `x` and `y`, or `zone`. Null is lost tracking."""

    t: Time
    x: NotRequired[float | None]
    y: NotRequired[float | None]
    zone: NotRequired[ZoneName | None]
    confidence: NotRequired[float | None]
    speed_kmh: NotRequired[float | None]


@with_config(_STRICT)
class Frame(TypedDict):
    """Samples, as an array for each key."""

    t: Annotated[list[Time], Field(max_length=MAX_SAMPLES, fail_fast=True)]
    x: NotRequired[Annotated[list[float | None], Field(fail_fast=True)]]
    y: NotRequired[Annotated[list[float | None], Field(fail_fast=True)]]
    zone: NotRequired[Annotated[list[ZoneName | None], Field(fail_fast=True)]]
    confidence: NotRequired[Annotated[list[float | None], Field(fail_fast=True)] | float | None]
    speed_kmh: NotRequired[Annotated[list[float | None], Field(fail_fast=True)] | float | None]


@with_config(_STRICT)
class Info(TypedDict):
    """What a source says of itself."""

    fov: NotRequired[tuple[Degrees, Degrees] | None]
    setup: NotRequired[Setup | None]
    speed: NotRequired[Annotated[float, Field(ge=0.001, allow_inf_nan=False)] | None]


_SAMPLE, _FRAME, _INFO = (TypeAdapter(shape).validator for shape in (Sample, Frame, Info))
_LOOKS_LIKE_FRAME = re.compile(rb'"t"\s*:\s*\[').search
_EMPTY = re.compile(rb'(?<=[:,\[\s])""')


def read_json(payload: bytes) -> Samples:
    if b'""' in _sized(payload):
        payload = _EMPTY.sub(b"null", payload)
    found = _as_frame(payload)
    count = len(found["t"])
    for key, values in found.items():
        if not isinstance(values, list):
            found[key] = [values] * count
        elif len(values) != count:
            raise GazestreamError(f"t has {count} values, but {key} has {len(values)}")
    if "x" in found and "y" in found:
        t, x, y = np.array([found["t"], found["x"], found["y"]], np.float64)
        samples = Samples(t, x, y)
    elif "zone" in found:
        zone = np.array([name or "" for name in found["zone"]], object)
        samples = Samples(np.array(found["t"], np.float64), zone=zone)
    else:
        raise GazestreamError("a sample needs x and y, or zone, beside t")
    if "speed_kmh" in found:
        samples.speed_kmh = np.array(found["speed_kmh"], np.float64)
    if "confidence" in found:
        lost = np.array(found["confidence"], np.float64) < MIN_CONFIDENCE
        if samples.zone is None:
            x[lost] = y[lost] = np.nan
        else:
            samples.zone[lost] = ""
    return _short(samples)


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
    if len(_sized(payload)) % BINARY.itemsize:
        raise GazestreamError(f"a binary frame has 16 bytes a sample, but this has {len(payload)}")
    rows = np.frombuffer(payload, BINARY)
    return _short(Samples(rows["t"], rows["x"], rows["y"]))


def read_info(payload: bytes) -> Info:
    return _validated(_INFO, _sized(payload))


def write_frame(samples: Samples) -> tuple[str, bytes]:
    """The end of the topic, and the payload: binary, unless it cannot hold these samples."""
    if samples.zone is None and samples.speed_kmh is None:
        rows = np.empty(len(samples), BINARY)
        rows["t"], rows["x"], rows["y"] = samples.t, samples.x, samples.y
        return "gaze/binary", rows.tobytes()
    samples = samples[np.isfinite(samples.t)]
    columns = {key: getattr(samples, key) for key in ("t", "x", "y", "zone", "speed_kmh")}
    frame = {key: values.tolist() for key, values in columns.items() if values is not None}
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
    if len(samples.t) > MAX_SECONDS / HOLE:
        with np.errstate(all="ignore"):
            steps = np.diff(samples.t)
        if steps[(steps > 0) & (steps <= HOLD)].sum() > MAX_SECONDS:
            raise GazestreamError(
                "the frame covers more than the limit of an hour; if t is in milliseconds, "
                "send seconds"
            )
    return samples
