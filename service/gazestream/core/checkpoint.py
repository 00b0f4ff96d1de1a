"""A stream's whole state as bytes, and back.

After a head with the version and a checksum come three parts: the layout, which names each field
with its type and shape; the stream's own facts, as JSON; and the fields, then the window's words.
Fields are found by name, so a later release may reorder, add or drop them. A field that a
checkpoint lacks starts as zero, and one that changes its meaning or shape must be renamed.
"""

import hashlib
import json
import math
import struct
import zlib
from array import array
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import asdict
from functools import lru_cache
from typing import Any

import numpy as np
from pydantic import Base64Bytes, BaseModel

from gazestream.core.change import Basis
from gazestream.core.classify.dictionary import BEAT_MARK, add_words, end_beat
from gazestream.core.engine import Engine
from gazestream.core.jit import Array, kernel
from gazestream.core.pipeline import STATE
from gazestream.core.rules.carry import Outline
from gazestream.core.samples import Fov, Setup
from gazestream.core.station import Station
from gazestream.core.stream import Stream
from gazestream.core.trials.ledger import Ledger
from gazestream.core.trials.recent import Glance, Look, Recent
from gazestream.errors import GazestreamError

VERSION = 1
MAGIC = b"GAZE"
MAX_BYTES = 16 << 20
"""Unpacked. The shipped models need 50 KB."""

_HEAD = struct.Struct("<4sH32s")
_SIZES = struct.Struct("<II")
_COUNTED = "classifier.dictionary."
"""Half of the state, and not stored: counting the window's words again gives the same."""


class OtherEngine(GazestreamError):
    """The checkpoint is sound, but is of another model or other rules."""

    def __init__(self, parts: list[str], stream: Stream) -> None:
        super().__init__(f"the checkpoint differs in its {' and '.join(parts)}")
        self.stream = stream
        """The stream as `Stream.change` would leave it."""


class _Recent(BaseModel, defer_build=True):
    times: Base64Bytes
    pupils: Base64Bytes
    looks: list[Look]
    glance: Glance | None


class _Facts(BaseModel, defer_build=True):
    name: str
    fov: Fov | None
    setup: Setup | None
    named: bool | None
    model: str
    rules: str
    basis: Basis | None = None
    """The first release did not store it."""
    ledger: Ledger | None = None
    recent: _Recent | None = None
    unlisted: tuple[str, ...] = ()


def _fields(layout: np.dtype[Any], path: str, at: Array) -> Iterator[tuple[str, str, Array]]:
    """Each field's name, its type and shape, and where in the state its bytes are."""
    base = layout.base
    at = at[..., None] + base.itemsize * np.arange(math.prod(layout.shape))
    at = at.reshape(at.shape[:-1] + layout.shape)
    if base.fields is None:
        form = f"{base.str}{list(at.shape)}"
        yield path[:-1], form, (at[..., None] + np.arange(base.itemsize)).ravel()
    elif path != _COUNTED:
        for name, (part, offset, *_) in base.fields.items():
            yield from _fields(part, f"{path}{name}.", at + offset)


_FIELDS = list(_fields(STATE, "", np.array(0)))
_PLACES = np.concatenate([places for _, _, places in _FIELDS])
_LAYOUT = zlib.compress(json.dumps([(name, form, len(at)) for name, form, at in _FIELDS]).encode())


@lru_cache(64)
def _fingerprints(station: Station) -> dict[str, str]:
    # Without defaults, so that a release with a new setting still knows the old rules.
    rules = station.rules.model_dump_json(exclude_defaults=True).encode()
    return {"model": station.model.fingerprint.hex(), "rules": hashlib.sha256(rules).hexdigest()}


def _pack(recent: Recent) -> dict[str, object]:
    times, pupils = (
        b64encode(np.asarray(numbers, "<f8").tobytes()).decode()
        for numbers in (recent.times, recent.pupils)
    )
    return {"times": times, "pupils": pupils, "looks": recent.looks, "glance": recent.glance}


def _unpack(packed: _Recent) -> Recent:
    times, pupils = (array("d", np.frombuffer(b, "<f8")) for b in (packed.times, packed.pupils))
    return Recent(times, pupils, packed.looks, packed.glance)


def save(stream: Stream) -> bytes:
    source = {"name": stream.name, "fov": stream.source_fov, "setup": stream.setup}
    own: dict[str, object] = {
        "named": stream.named,
        "basis": stream.basis,
        "recent": _pack(stream.recent),
        "unlisted": sorted(stream.unlisted.warned),
    }
    own["ledger"] = stream.ledger and asdict(stream.ledger)
    facts = json.dumps(source | own | _fingerprints(stream.station)).encode()
    window = np.arange(stream.dictionary["tail"], stream.dictionary["head"])
    words = stream.ring[window & (len(stream.ring) - 1)].astype("<u2")
    state = zlib.compress(stream.states.view(np.uint8)[_PLACES].tobytes() + words.tobytes(), 1)
    body = _SIZES.pack(len(_LAYOUT), len(facts)) + _LAYOUT + facts + state
    return _HEAD.pack(MAGIC, VERSION, hashlib.sha256(body).digest()) + body


def restore(data: bytes, engine: Engine) -> Stream:
    """The stream that was saved. Kernels check no bounds, so all doubt is an error here."""
    try:
        facts, state, words = _read(data)
    except GazestreamError:
        raise
    except (ValueError, TypeError, IndexError, struct.error, zlib.error):
        raise GazestreamError("the checkpoint is damaged") from None
    stream = engine.stream(facts.name, facts.fov, facts.setup)
    stream.states.view(np.uint8)[_PLACES], stream.named = state, facts.named
    stream.unlisted.warned.update(facts.unlisted)
    stream.ledger = facts.ledger or stream.ledger
    stream.recent = _unpack(facts.recent) if facts.recent else Recent()
    model = stream.station.model
    others = [k for k, ours in _fingerprints(stream.station).items() if getattr(facts, k) != ours]
    if "model" not in others:
        if len(words) >= len(stream.ring):
            raise GazestreamError("the checkpoint is damaged")
        _count_again(stream.states, stream.ring, words, model.card.encoding.seed, model.rows)
    if others or (facts.basis and facts.basis != stream.basis):
        rules = Outline() if "rules" in others else stream.basis.rules
        stream.carry_on(facts.basis or stream.basis._replace(model=facts.model, rules=rules))
    elif facts.named is not None:
        stream.declare(facts.named)
    if others:
        raise OtherEngine(others, stream)
    return stream


def _read(data: bytes) -> tuple[_Facts, Array, Array]:
    (magic, version, checksum), body = _HEAD.unpack_from(data), data[_HEAD.size :]
    if magic == MAGIC and version > VERSION:
        raise GazestreamError(f"the checkpoint has format {version}; this release reads {VERSION}")
    if (magic, version, checksum) != (MAGIC, VERSION, hashlib.sha256(body).digest()):
        raise ValueError
    layout, facts = _SIZES.unpack_from(body)
    start = _SIZES.size + layout
    places, size = _find(body[_SIZES.size : start])
    state = _inflate(body[start + facts :])
    words = np.frombuffer(state, "<u2", offset=size).astype(np.uint16)
    if words.max(initial=0) > BEAT_MARK:
        raise ValueError
    found = _Facts.model_validate_json(body[start : start + facts])
    return found, np.frombuffer(state + b"\0", np.uint8)[places], words


@lru_cache(8)
def _find(layout: bytes) -> tuple[Array, int]:
    """Where a checkpoint of this layout has each byte that we need, or -1, and where they end."""
    stored, size = {}, 0
    for name, form, length in json.loads(_inflate(layout)):
        stored[name], size = (size, form, length), size + length
    places = []
    for name, form, at in _FIELDS:
        if name not in stored:
            places.append(np.full(len(at), -1))
        elif stored[name][1:] == (form, len(at)):
            places.append(stored[name][0] + np.arange(len(at)))
        else:
            raise GazestreamError(f"the checkpoint has another layout: it lacks {name} as {form}")
    return np.concatenate(places), size


def _inflate(packed: bytes) -> bytes:
    inflater = zlib.decompressobj()
    data = inflater.decompress(packed, MAX_BYTES)
    if not inflater.eof:
        raise ValueError
    return data


@kernel
def _count_again(states: Array, ring: Array, words: Array, seed: int, table: Array) -> None:
    dictionary = states[0].classifier.dictionary
    for word in words:
        if word == BEAT_MARK:
            end_beat(dictionary, ring, len(words), seed, table)
        else:
            ring[dictionary.head] = word
            add_words(dictionary, ring, dictionary.head + 1, seed, table)
