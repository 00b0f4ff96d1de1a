"""The model file: a NumPy archive of the card as JSON and three arrays. It holds no pickle."""

import zipfile
from os import PathLike
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from gazestream import shipped
from gazestream.atomic import writing
from gazestream.core.classify.model import Card, Model
from gazestream.core.classify.signature import PLACES, SLOTS, TOKENS
from gazestream.core.classify.tracks import BEAT_RATE
from gazestream.core.samples import Array
from gazestream.errors import GazestreamError, first_problem

VERSION = 2
"""Format 2 added measures with a unit, and mirrored classes. Format 1 is read in the same way."""
MAX_BYTES = 64 << 20
"""Unpacked. A model of 32 classes holds 12 MB."""
MAX_WORDS = 1 << 22
"""In a stream's window, at two bytes each. The shipped models need under 10,000."""
MAX_VALUE = 1e6
DEFAULT_MODEL = "general"


def save_model(model: Model, path: str | PathLike[str]) -> None:
    """Write the file whole or not at all."""
    card = np.frombuffer(model.card.model_dump_json().encode(), np.uint8)
    arrays = {"table": model.table, "bank": model.bank, "weights": model.weights}
    with writing(path) as file:
        np.savez_compressed(file, allow_pickle=False, gazestream=VERSION, card=card, **arrays)


def load_model(name: str | PathLike[str] = DEFAULT_MODEL) -> Model:
    """The model at a path, or a shipped one: `general`, `screen`, `head-mounted` or `driver`."""
    path = shipped.find(Path(name), "models", ".model")
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive)
    except GazestreamError as error:
        raise GazestreamError(f"{path}: {error}") from None
    except ValidationError as error:
        cause = "in its card, " + first_problem(error).describe("the JSON")
    except Exception as error:  # zipfile, zlib and NumPy raise many kinds for damage
        cause = str(error).strip('"')[:200]
    raise GazestreamError(f"{path}: is damaged, or is not a gazestream model ({cause})")


def _read(archive: zipfile.ZipFile) -> Model:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
        raise GazestreamError(f"unpacks to more than the limit of {MAX_BYTES >> 20} MiB")

    def array(name: str, dtype: str, shape: tuple[int, ...] | None = None) -> Array:
        with archive.open(f"{name}.npy") as file:
            found = np.lib.format.read_array(file, allow_pickle=False)
            file.read()  # the checksum is tested at the end
        if found.dtype != dtype or shape not in (None, found.shape):
            raise ValueError(f"{name} has the wrong type or shape")
        return np.require(found, requirements=("C", "W"))

    if (version := int(array("gazestream", "<i8", ()))) not in (1, VERSION):
        raise GazestreamError(f"has format {version}, and this gazestream reads {VERSION}; upgrade")
    card = Card.model_validate_json(array("card", "u1").tobytes())
    bank = array("bank", "u1", (len(card.examples), SLOTS))
    weights = array("weights", "<f4", (TOKENS,))
    bounded = (np.abs(weights) <= MAX_VALUE).all()
    if len(card.classes) < 2 or bank.max(initial=0) > PLACES or not bounded:
        raise ValueError("it has no classes, or values out of range")
    model = Model(card, array("table", "<i2", (TOKENS, card.columns)), bank, weights)
    _check_encoding(model)
    return model


def _check_encoding(model: Model) -> None:
    """Refuse what the engine could not count, or could not put into words."""
    encoding = model.card.encoding
    ways = (len(c.patterns(length)) for c in encoding.channels for length in c.lengths)
    most_of_one = max(ways, default=0) * 1.5 * (encoding.span * BEAT_RATE + 3)
    if model.most_words > MAX_WORDS or most_of_one > np.iinfo(np.uint16).max:
        raise GazestreamError("its window holds more words than a stream can count")
    for channel in encoding.channels:
        for measure, bins in channel.bins.items():
            if isinstance(bins, int) != measure.startswith("direction"):
                raise ValueError(f"{measure}: directions have sectors, and all else has edges")
            if isinstance(bins, tuple) and not _valid_edges(bins):
                raise ValueError(f"{measure}: the edges are out of order or out of range")


def _valid_edges(edges: tuple[float, ...]) -> bool:
    return sorted(edges) == list(edges) and all(abs(edge) <= MAX_VALUE for edge in edges)
