"""What some trackers state outside their tables: above the header, or in files beside them."""

import math
import re
from dataclasses import replace
from pathlib import Path

from gazestream.errors import GazestreamError
from gazestream.recordings.formats.header import HEAD_BYTES, Header, split
from gazestream.recordings.trackers.options import ReadOptions
from gazestream.recordings.trackers.profiles import Profile, built_in


def refine(profile: Profile, path: Path, header: Header, options: ReadOptions) -> Profile:
    if profile is built_in()["smi"]:
        return _smi(profile, header)
    if profile is built_in()["pupil-neon"]:
        return _pupil(path, header, options)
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
    if size and distance:
        width, height = (2 * math.degrees(math.atan(side / 2 / distance[0])) for side in size)
        profile = replace(profile, fov=(width, height))
    return profile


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
