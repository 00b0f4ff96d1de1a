"""Settings that refuse a bad value with one plain message."""

from typing import Any

from pydantic import ValidationError

from gazestream.core.classify.channels import Frozen
from gazestream.errors import GazestreamError


class Checked(Frozen):
    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Value error, ")
            if first["loc"]:
                name = str(first["loc"][0]).replace("_", " ")
                name = type(self).__name__.lower() if name == "name" else name
                cause = f"{name} is {first['input']!r:.60}: {cause[0].lower()}{cause[1:]}"
            raise GazestreamError(cause) from None
