"""The ways that gaze can become symbols."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from gazestream.analysis.checked import Checked
from gazestream.core.signal.zones import MAX_STUDY_ZONES, Zone

Cells = Annotated[int, Field(ge=1, le=32)]


class Symbols(Checked):
    """How gaze becomes symbols. Positions need zones, a grid or both; named zones need neither."""

    zones: tuple[Zone, ...] = Field(default=(), max_length=MAX_STUDY_ZONES)
    grid: tuple[Cells, Cells] | None = None
    """Columns and rows. With zones, it takes what lies in none of them."""
    grow: float = Field(default=0, ge=0, le=180)
    """Degrees by which each zone grows, unless it meets another first."""
    runs: bool | None = None
    """A symbol for each 100 ms of a run of samples in one area, not for each fixation.

    Unless set, only the similarity of words does so, as in the evaluation of Geisler et al.
    """
    duration: float | None = Field(default=None, ge=0.01, le=60)
    """A fixation's symbol comes once for each this many seconds, from one to three times."""
    saccade_sizes: tuple[Annotated[float, Field(gt=0, le=360)], ...] = Field(
        default=(), max_length=15
    )
    """Edges in degrees. With these or directions, each saccade has a symbol of its own."""
    saccade_directions: int = Field(default=1, ge=1, le=32)

    @property
    def drawn(self) -> bool:
        return any(zone.drawn for zone in self.zones)

    @property
    def saccades(self) -> list[str]:
        kinds = (len(self.saccade_sizes) + 1) * self.saccade_directions
        return [f"saccade {i + 1}" for i in range(kinds)] if kinds > 1 else []

    def or_grid(self, cells: int) -> Self:
        """With a square grid, if there are no areas yet."""
        return self if self.grid or self.drawn else self.model_copy(update={"grid": (cells,) * 2})

    def or_runs(self) -> Self:
        """With runs, if nothing asks for fixations."""
        decided = self.runs is not None or self.duration or self.saccades
        return self if decided else self.model_copy(update={"runs": True})

    def describe(self, positions: bool, timed: bool) -> str:
        """For a paper's methods."""
        unit = "glance" if timed and not positions else "fixation"
        areas = [] if positions else ["its zone"]
        if positions and self.drawn:
            grown = f", grown by up to {self.grow:g}°" if self.grow else ""
            areas.append(f"its zone (of {sum(zone.drawn for zone in self.zones)}{grown})")
        if positions and self.grid:
            areas.append("its cell in a {}×{} grid (r1c1 is top left)".format(*self.grid))
        text = f"Each {'sample' if self.runs else unit} was coded by {', or else '.join(areas)}."
        if positions and not self.grid:
            text += " Gaze in no zone was left out."
        if self.runs:
            text += (
                " A run of one symbol was reduced to one for each full 100 ms, and at most three."
            )
        if self.duration:
            text += f" Its symbol came once for each {self.duration:g} s, from one to three times."
        if self.saccades:
            sizes = ", ".join(f"{size:g}°" for size in self.saccade_sizes) or "none"
            text += (
                f" Each saccade was coded by size (edges: {sizes}) and direction "
                f"(sectors: {self.saccade_directions})."
            )
        return text

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.grow and not self.drawn:
            raise ValueError("grow needs zones with a rect or polygon; give them with --config")
        if self.runs and (self.duration or self.saccades):
            raise ValueError("runs has no fixations, so it takes no duration or saccade symbols")
        if list(self.saccade_sizes) != sorted(set(self.saccade_sizes)):
            raise ValueError("the saccade sizes must rise, such as 2,6")
        return self
