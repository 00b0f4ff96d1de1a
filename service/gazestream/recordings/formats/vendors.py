"""What some trackers state outside their tables: above the header, or in files beside them."""

import json
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from gazestream.errors import GazestreamError, about
from gazestream.recordings.formats.header import Header, first_lines, headless_at, split
from gazestream.recordings.formats.text import HEAD_BYTES, Text
from gazestream.recordings.trackers.names import Names
from gazestream.recordings.trackers.options import ReadOptions
from gazestream.recordings.trackers.profiles import Profile, built_in


def refine(profile: Profile, path: Path, header: Header, options: ReadOptions) -> Profile:
    if profile in options.profiles:
        return profile
    if profile.name == "smi":
        return _smi(profile, header)
    if profile.name == "pupil-neon":
        camera = _pupil(path, header, options)
        return replace(profile, screen=camera.screen, fov=camera.fov)
    if profile.name == "bids":
        return _bids_screen(profile, path)
    return profile


def _smi(profile: Profile, header: Header) -> Profile:
    def stated(key: str, count: int) -> list[float]:
        for line in header.above:
            if key in line.lower():
                cells = split(line.partition(":")[2].lstrip('"'), header.separator)
                found = re.findall(r"\d{1,6}(?:[.,]\d+)?", " ".join(cells))
                numbers = [float(number.replace(",", ".")) for number in found]
                if len(numbers) == count and min(numbers) > 0:
                    return numbers
        return []

    if area := stated("calibration area", 2):
        profile = replace(profile, screen=(area[0], area[1]))
    size, distance = stated("stimulus dimension", 2), stated("head distance", 1)
    return replace(profile, fov=_fov(size, distance[0])) if size and distance else profile


def _fov(size: list[float], distance: float) -> tuple[float, float]:
    width, height = (2 * math.degrees(math.atan(side / 2 / distance)) for side in size)
    return width, height


def _pupil(path: Path, header: Header, options: ReadOptions) -> Profile:
    """Tell Neon from Invisible, whose scene cameras differ."""
    neon, invisible = built_in()["pupil-neon"], built_in()["pupil-invisible"]
    if options.screen:
        alike = [p for p in (neon, invisible) if tuple(p.screen or ()) == tuple(options.screen)]
        return alike[0] if alike else replace(neon, screen=None, fov=None)
    if header.names.find("gaze mono left x") is not None:
        return neon
    info = path.with_name("info.json")
    if info.is_file():
        with info.open("rb") as file:
            text = file.read(HEAD_BYTES)
        if b'"module_serial_number"' in text:
            return neon
        if b'"glasses_serial_number"' in text:
            return invisible
    raise GazestreamError(
        "gaze is in pixels of a scene camera whose size is not stated; give --screen 1600x1200 "
        "for Neon or --screen 1088x1080 for Pupil Invisible, or keep info.json beside the file"
    )


def bids_header(path: Path, text: Text) -> Header | None:
    """A BIDS recording has no header: its columns and their units are in a JSON file."""
    if not re.search(r"_physio\.tsv(\.gz)?$", path.name, re.IGNORECASE):
        return None
    stated = _sidecars(path, "physio")
    if not isinstance(columns := stated.get("Columns"), list):
        return None
    units = [stated.get(str(name)) for name in columns]
    units = [unit.get("Units") if isinstance(unit, dict) else None for unit in units]
    header = headless_at(first_lines(text), 0, "\t")
    header.names = Names(
        [f"{n} [{u}]" if u else str(n) for n, u in zip(columns, units, strict=True)]
    )
    return header


def _bids_screen(profile: Profile, path: Path) -> Profile:
    screen = (_sidecars(path, "events") | _sidecars(path, "physio")).get("StimulusPresentation")
    if not isinstance(screen, dict):
        return profile

    def sizes(key: str, count: int) -> list[float]:
        values = screen.get(key) if isinstance(screen.get(key), list) else [screen.get(key)]
        known = [v for v in values or () if isinstance(v, int | float) and 0 < v < 1e6]
        return known if len(known) == count else []

    if pixels := sizes("ScreenResolution", 2):
        profile = replace(profile, screen=(pixels[0], pixels[1]), setup="screen")
    if (size := sizes("ScreenSize", 2)) and (distance := sizes("ScreenDistance", 1)):
        profile = replace(profile, fov=_fov(size, distance[0]))
    origins: Any = {"top": "top-left", "bottom": "bottom-left", "center": "center"}
    stated = str(screen.get("ScreenOrigin"))
    return replace(profile, origin=next((origins[key] for key in origins if key in stated), None))


def _sidecars(path: Path, suffix: str) -> dict[str, Any]:
    """The keys of the JSON files that apply to a BIDS file. Nearer and longer names win."""
    entities = set(path.name.split("_")[:-1])
    folders = path.absolute().parents[: 4 if "_ses-" in path.name else 3]
    inside = any(folder.name.startswith("sub-") for folder in folders)
    keys: dict[str, Any] = {}
    for folder in reversed(folders if inside else folders[:1]):
        for file in sorted(folder.glob(f"*_{suffix}.json"), key=lambda file: len(file.name)):
            if set(file.name.split("_")[:-1]) <= entities:
                with about(file.name), file.open("rb") as opened:
                    try:
                        keys |= json.loads(opened.read(HEAD_BYTES))
                    except (ValueError, TypeError, RecursionError):
                        raise GazestreamError("is no JSON object") from None
    return keys
