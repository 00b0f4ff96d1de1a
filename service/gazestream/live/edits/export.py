"""The config, with the zones and gestures that are in effect, as a file to go on with."""

import os
import re
from pathlib import Path
from typing import Any

import tomli_w

from gazestream.core.engine import GENERAL, Engine
from gazestream.core.rules.plan import Rules
from gazestream.settings import Settings, StreamSettings
from gazestream.settings.loading import config_keys

SECRETS = ("password", "token")


def whole_config(settings: Settings, engine: Engine, taught: dict[str, Path]) -> str:
    """`taught` has the file of each table's taught model, where one is live."""
    keys = config_keys(settings.config)
    given = (settings.model_fields_set & StreamSettings.model_fields.keys()) - {"rules"}
    keys |= settings.model_dump(mode="json", include=given, exclude_none=True)
    if os.path.isfile(settings.model):  # noqa: PTH113 (Path's raises for a name that is too long)
        keys["model"] = str(Path(settings.model).absolute())
    if GENERAL in taught:
        keys["model"] = str(taught[GENERAL])
    hidden = _hide(keys)
    written = keys.pop("streams", {})
    keys |= _drawing(engine.rules)
    for pattern, own in settings.streams.items():
        table = keys.setdefault("streams", {})[pattern] = written.get(pattern, {})
        if taught.keys() & {pattern, GENERAL}:  # it must not inherit the general taught model
            table["model"] = str(taught.get(pattern, own.model))
        drawing = _drawing(engine.tables[pattern].rules)
        if drawing != _drawing(engine.rules) or table.keys() & drawing.keys():
            table |= drawing
    notes = [f"# The {name} is left out: set GAZESTREAM_{name.upper()}.\n" for name in hidden]
    return "".join(notes) + _toml(keys)


def _drawing(rules: Rules) -> dict[str, list[dict[str, Any]]]:
    parts = {"zones": rules.zones, "gestures": rules.gestures}
    return {
        kind: [item.model_dump(mode="json", exclude_defaults=True) for item in items]
        for kind, items in parts.items()
    }


def _hide(keys: dict[str, Any]) -> list[str]:
    """Take the secrets out, and give their names."""
    hidden = {name for name in SECRETS if keys.pop(name, None)}
    if broker := Settings.model_validate({"broker": keys.get("broker")}).broker:
        keys["broker"] = str(broker)
        if broker.username:
            keys["username"] = broker.username
        if broker.password:
            hidden.add("password")
    return sorted(hidden)


def _toml(keys: dict[str, Any]) -> str:
    """tomli_w gives each item of an array a line. A person would write a shape on one."""
    text = re.sub(r",\n *\]", "]", tomli_w.dumps(keys))
    return re.sub(r",\n +(?=[^{ ])", ", ", re.sub(r"\[\n +(?=[^{ ])", "[", text))
