"""The models and configs that come with the package."""

import os
from pathlib import Path

from gazestream.errors import GazestreamError

_PACKAGE = Path(__file__).parent
# A wheel holds them under data/, a checkout at its top.
ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]


def find(name: str | Path, folder: str, suffix: str) -> Path:
    """The file at `name`, else the shipped file of that name."""
    if os.path.isfile(name):  # noqa: PTH113 (Path's raises for a name that is too long)
        return Path(name)
    shipped = {path.stem: path for path in sorted((ROOT / folder).glob(f"*{suffix}"))}
    if str(name).lower() not in shipped:
        raise GazestreamError(f"{name}: no such file; shipped names are {', '.join(shipped)}")
    return shipped[str(name).lower()]
