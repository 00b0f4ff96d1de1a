"""`gazestream schemas`"""

import json
from typing import Annotated, Any

import typer

from gazestream.errors import GazestreamError

DIALECT = "https://json-schema.org/draft/2020-12/schema"


def schemas(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="One of them, such as gaze or event.")
    ] = None,
) -> None:
    """Print the JSON Schemas of the messages, by name."""
    found = all_schemas()
    if name and name not in found:
        raise GazestreamError(f"there is no message {name!r}; use {', '.join(found)}")
    print(json.dumps(found[name] if name else found, indent=2))


def all_schemas() -> dict[str, dict[str, Any]]:
    from pydantic import TypeAdapter

    from gazestream.core.messages import KINDS, ExplainedPrediction, Prediction
    from gazestream.live.mqtt.payloads import FORMS, Frame, Info, MarkerKeys, Sample

    needs = [{"required": list(keys)} for keys in FORMS]
    found = {
        "gaze": TypeAdapter(Sample | Frame).json_schema() | {"allOf": [{"anyOf": needs}]},
        "info": TypeAdapter(Info).json_schema(),
        "marker": TypeAdapter(MarkerKeys).json_schema(),
    }
    for name, kind in KINDS.items():
        shape = ExplainedPrediction if kind is Prediction else kind
        schema = TypeAdapter(shape).json_schema(mode="serialization")
        in_trials = () if name == "trial" else ("trial", "stimulus")
        fields = [key for key in kind.__dataclass_fields__ if key not in in_trials]
        about = {"title": kind.__name__, "description": kind.__doc__, "required": list(fields)}
        found[name] = schema | about
    return {name: {"$schema": DIALECT} | schema for name, schema in found.items()}
