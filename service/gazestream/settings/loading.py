"""Settings from a config file, the environment and options, with errors that name which."""

import os
import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsError

from gazestream import shipped
from gazestream.core.rules.plan import Rules
from gazestream.errors import GazestreamError, first_problem
from gazestream.settings.service import Settings, read_text


class _Environment(BaseSettings, Settings, Rules):  # type: ignore[misc]
    """Only tells pydantic-settings the names of the keys."""


_OWN = {"rules", "config"}
"""Fields that are worked out, and are no key of a config."""
_PATHS = "_file", "_folder", "save"
"""How the keys that hold a path end."""


def load_settings(config: str | Path | None = None, **options: Any) -> Settings:
    """From a path or the name of a shipped config. Options that are None are not given."""
    path = None if config is None else shipped.find(config, "config", ".toml")
    try:
        source = EnvSettingsSource(
            _Environment, env_prefix="GAZESTREAM_", env_nested_delimiter="__"
        )
        environment = {
            key: value for key, value in source().items() if value != "" and key not in _OWN
        }
    except SettingsError as error:
        raise GazestreamError(f"a GAZESTREAM_ variable must be JSON: {error}") from None
    _refuse_misspelt_variables()
    options = {key: value for key, value in options.items() if value is not None}
    if "model" in options:  # it wins over one that was taught on the dashboard
        options["resume"] = False
    table = _table(path) if path else {}
    for key in environment:
        if key.endswith("_file"):  # it overrides the file's secret, too
            table.pop(key.removesuffix("_file"), None)
    for key, value in (environment | options).items():
        both = isinstance(value, dict) and isinstance(table.get(key), dict)
        table[key] = table[key] | value if both else value
    if reserved := _OWN & table.keys():
        raise GazestreamError(f"{path}: {min(reserved)}: unknown key")
    name = "" if not path else path.stem if path != Path(config or "") else str(path.resolve())
    try:
        return Settings.model_validate(table | {"config": name})
    except ValidationError as error:
        problem = first_problem(error)
        problem = problem._replace(keys=tuple(key for key in problem.keys if key != "rules"))
        key, where = str(problem.keys[0]), f"{path}: {problem.place(first=1)}"
        if key in options:
            where = f"--{key.replace('_', '-')}"
        elif _holds(environment, problem.keys):
            where = f"GAZESTREAM_{key.upper()}"
        raise GazestreamError(f"{where}: {problem.cause}") from None


def config_keys(config: str) -> dict[str, Any]:
    """What the file that `Settings.config` names holds now, with its paths made absolute."""
    return _table(shipped.find(config, "config", ".toml")) if config else {}


def _refuse_misspelt_variables() -> None:
    """Only near misses, as others use the prefix too: Kubernetes sets GAZESTREAM_PORT."""
    keys = [key.upper() for key in _Environment.model_fields.keys() - _OWN]
    for name in os.environ:
        start, _, key = name.upper().split("__")[0].partition("_")
        near = start == "GAZESTREAM" and get_close_matches(key, keys, 1, 0.82)
        if near and key not in keys:
            raise GazestreamError(f"{name}: unknown key; did you mean GAZESTREAM_{near[0]}?")


def _table(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause = "is nested too deeply" if isinstance(error, RecursionError) else error
        hint = "; write a Windows path in single quotes" * bool(re.search(r'"\w:\\[^\\]', text))
        raise GazestreamError(f"{path}: {cause}{hint}") from None
    return _anchored(table, path.parent.absolute())


def _anchored(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A path in a file is relative to that file."""
    for key, value in table.items():
        if isinstance(value, dict):
            _anchored(value, folder)
        named = isinstance(value, str) and value.isprintable()
        if named and (
            (key.endswith(_PATHS) and not value.startswith("~"))
            or (key == "model" and os.path.isfile(folder / value))  # noqa: PTH113
        ):
            table[key] = str(folder / value)
    return table


def _holds(table: Any, keys: tuple[str | int, ...]) -> bool:
    if not isinstance(table, dict) or not keys:
        return bool(table)
    return keys[0] in table and _holds(table[keys[0]], keys[1:])
