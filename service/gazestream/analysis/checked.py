"""Settings that refuse a bad value with one plain message."""

from typing import Any

from pydantic import ValidationError

from gazestream.core.classify.channels import Frozen
from gazestream.errors import GazestreamError, first_problem


class Checked(Frozen):
    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            keys, cause, given = first_problem(error)
            if keys:
                name = str(keys[0]).replace("_", " ")
                name = type(self).__name__.lower() if name == "name" else name
                cause = f"{name} is {given!r:.60}: {cause[0].lower()}{cause[1:]}"
            raise GazestreamError(cause) from None
