"""A trained model, as the engine uses it."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from gazestream.core.classify.channels import Encoding, Frozen
from gazestream.core.classify.classifier import MODEL
from gazestream.core.classify.decision import Calibration, pack_states
from gazestream.core.classify.signature import TOKENS, by_word
from gazestream.core.classify.tracks import BEAT_RATE
from gazestream.core.classify.words import pack_spelling
from gazestream.core.events import MAX_CLASSES
from gazestream.core.jit import Array
from gazestream.core.samples import Setup

Degrees = Annotated[float, Field(ge=0.1, le=360)]
Number = Annotated[float, Field(ge=-1e6, le=1e6)]


class Card(Frozen):
    """All of a model but its arrays."""

    encoding: Encoding
    classes: tuple[str, ...] = Field(default=(), max_length=MAX_CLASSES)
    priors: tuple[Annotated[float, Field(gt=0, le=1)], ...] = ()
    scale: tuple[Number, ...] = ()
    """What one unit is worth, in each column of the table."""
    bias: tuple[Number, ...] = ()
    calibration: Calibration = Calibration()
    window: float = Field(default=30.0, gt=0)
    setup: Setup | None = None
    fov: tuple[Degrees, Degrees] | None = None
    rate_hz: float | None = None
    examples: tuple[tuple[str, float, str], ...] = ()
    """The recording, time and label of each signature in the bank."""
    training: dict[str, Any] = Field(default_factory=dict)
    """What `train` saw and chose, for the reader."""
    mirrored: tuple[str, ...] = ()
    """The classes that have a second column, for the same gaze with left and right swapped."""

    @property
    def columns(self) -> int:
        return len(self.classes) + 2 + len(self.mirrored) if self.classes else 0

    def columns_of(self, name: str) -> list[int]:
        """The columns of the table that speak for a class."""
        columns = [self.classes.index(name)]
        if name in self.mirrored:
            columns.append(len(self.classes) + 2 + self.mirrored.index(name))
        return columns

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not len(self.priors) == len(set(self.classes)) == len(self.classes):
            raise ValueError("the classes repeat, or do not match their priors")
        known = len(set(self.mirrored) & set(self.classes))
        if known < len(self.mirrored) or len(self.classes) + known > MAX_CLASSES:
            raise ValueError("the mirrored classes are unknown, or too many")
        if not len(self.scale) == len(self.bias) == self.columns:
            raise ValueError("the scales do not match the classes")
        return self


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A model without classes only keeps signatures, which is how training gets them."""

    card: Card
    table: Array
    """int16, a row for each token: its weight for each class and for unnatural gaze, how rare it
    is at the model's set-up, and then its weight for each mirrored class."""
    bank: Array
    """uint8, a row for each example: for each slot, the place of its token + 1, or 0."""
    weights: Array
    """float32: what a match in each token adds to a similarity."""

    @classmethod
    def untrained(cls, encoding: Encoding) -> Self:
        nothing = np.zeros((TOKENS, 0), np.int16)
        return cls(Card(encoding=encoding), nothing, np.zeros((0, 0), np.uint8), np.zeros(0))

    @property
    def classes(self) -> tuple[str, ...]:
        return self.card.classes

    def with_card(self, **changes: Any) -> Self:
        """The same model, with these fields of its card changed."""
        return replace(self, card=self.card.model_copy(update=changes))

    def __repr__(self) -> str:
        return f"Model(classes={self.classes}, setup={self.card.setup!r})"

    @cached_property
    def fingerprint(self) -> bytes:
        # Stored checkpoints know a model of format 1 by a card that had no `mirrored`.
        card = self.card.model_dump_json(exclude=None if self.card.mirrored else {"mirrored"})
        return hashlib.sha256(card.encode() + self.table.tobytes()).digest()

    @cached_property
    def packed(self) -> Array:
        card, packed = self.card, np.zeros(1, MODEL)
        model, scoring = packed[0], packed[0]["scoring"]
        model["span"], model["seed"] = round(card.encoding.span * BEAT_RATE), card.encoding.seed
        model["by_zone"] = card.setup == "zones"
        model["general"] = bool(card.training.get("general"))
        pack_spelling(model["spelling"], card.encoding)
        for key, value in card.calibration:
            scoring[key] = value
        pack_states(scoring, len(card.classes), list(map(card.classes.index, card.mirrored)))
        scoring["scale"][: card.columns], scoring["bias"][: card.columns] = card.scale, card.bias
        scoring["log_prior"][: len(card.classes)] = np.log(card.priors)
        return packed

    @cached_property
    def rows(self) -> Array:
        return by_word(self.table, self.card.encoding.seed)

    @cached_property
    def most_words(self) -> int:
        """How many entries a stream's ring may have to hold. A fixation takes two frames."""
        encoding = self.card.encoding
        each_beat = 1 + sum(
            (1 if channel.track in ("beat", "glance") else 1.5) * len(channel.patterns(length))
            for channel in encoding.channels
            for length in channel.lengths
        )
        return int(each_beat * (encoding.span * BEAT_RATE + 3))
