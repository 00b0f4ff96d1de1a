"""The one exception that users are meant to read, and pydantic's errors in the same terms."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from pydantic import ValidationError


class GazestreamError(ValueError):
    """Bad input or set-up. The message names the place, the cause and, where known, the fix."""


@contextmanager
def about(place: object) -> Iterator[None]:
    """Put the place, such as a file or a line, in front of any error that comes up."""
    try:
        yield
    except GazestreamError as error:
        kind = type(error) if len(error.args) == 1 else GazestreamError
        raise kind(f"{place}: {error}") from None
    except OSError as error:
        raise GazestreamError(f"{place}: {(error.strerror or str(error)).lower()}") from None


@contextmanager
def needing_packages() -> Iterator[None]:
    """An install for a car or a home may leave out what only training, plots and files need."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "gazestream").partition(".")[0]
        if module == "gazestream":
            raise
        raise GazestreamError(
            f"this needs {module}, which is left out of this install; "
            "install gazestream again with pip, which adds all that is missing"
        ) from None


class Problem(NamedTuple):
    """Why a value was refused."""

    keys: tuple[str | int, ...]
    """The way to the value. It is empty if the input as a whole is at fault."""
    cause: str
    given: Any

    def place(self, first: int = 0) -> str:
        """Such as `zones[2].rect`. Items are counted from `first`: 1 suits a typed file."""
        steps = (f"[{key + first}]" if isinstance(key, int) else f".{key}" for key in self.keys)
        return "".join(steps).removeprefix(".")

    def describe(self, whole: str) -> str:
        """The place and the cause. `whole` names the input, such as "the message"."""
        return f"{self.place() or whole}: {self.cause}"


def first_problem(error: "ValidationError") -> Problem:
    first = error.errors(include_url=False)[0]
    unknown = first["type"] in ("extra_forbidden", "unexpected_keyword_argument")
    # Within a union, pydantic also lists the type that it tried, such as `list[float]`.
    keys = [key for key in first["loc"] if unknown or not _is_type(key)]
    cause = "unknown key" if unknown else first["msg"].removeprefix("Value error, ")
    return Problem(tuple(keys), cause, first["input"])


def _is_type(key: str | int) -> bool:
    return isinstance(key, str) and key.startswith(("list[", "tuple[", "function-"))
