"""`gazestream streams`"""

import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from gazestream.cli.shared import options as o
from gazestream.errors import GazestreamError

if TYPE_CHECKING:
    from gazestream.live.lsl.survey import Sighting

MAX_SECONDS = 60


def streams(
    config: o.ConfigOption = None,
    screen: o.LslScreenOption = None,
    seconds: Annotated[float, typer.Option(metavar="S", help="How long to measure.")] = 2.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the LSL streams on the network, with the profile chosen and the measured rate."""
    import asyncio

    from gazestream.live.lsl.survey import survey
    from gazestream.settings import load_settings

    if not 0 < seconds <= MAX_SECONDS:
        raise GazestreamError(f"--seconds is {seconds:g}; it must be above 0, up to {MAX_SECONDS}")
    seen = asyncio.run(survey(load_settings(config, screen=screen).read_options(), seconds))
    if as_json:
        print(json.dumps(list(map(asdict, seen)), indent=2))
    elif seen:
        sys.stdout.buffer.write(_table(seen).encode("utf-8"))
    else:
        print(
            "No LSL stream was found. Check that the tracker's connector is running, "
            "on this subnet, and that no firewall blocks ports 16571 to 16604.",
            file=sys.stderr,
        )


def _table(seen: "list[Sighting]") -> str:
    rows = [["Name", "Type", "Host", "Channels", "Profile", "Declared", "Measured", "Lost"]]
    for one in seen:
        names = ["".join(filter(str.isprintable, text)) for text in (one.name, one.type, one.host)]
        profile = one.profile or ("unreadable" if one.gaze else "not gaze")
        declared = f"{one.declared_hz:g} Hz" if one.declared_hz else "irregular"
        measured = "" if one.rate_hz is None else f"{one.rate_hz:g} Hz"
        lost = "" if one.lost is None else f"{one.lost:.0%}"
        rows.append([*names, str(one.channels), profile, declared, measured, lost])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines += [f"\n{one.name!r}: {one.problem}" for one in seen if one.problem]
    return "\n".join(lines) + "\n"
