"""Zones from the page into the running engine, and out as TOML."""

import json

import tomli_w

from gazestream.core.rules.plan import Rules
from gazestream.core.signal.zones import Zone
from gazestream.core.station import Station
from gazestream.errors import GazestreamError
from gazestream.live.web.api import zones_of


def with_zones(rules: Rules, zones: tuple[Zone, ...], configured: Rules) -> Rules:
    """A page may move a command, but only the config says what is sent to which device."""
    allowed = {(None, None), *((zone.topic, zone.payload) for zone in configured.zones)}
    for zone in zones:
        if (zone.topic, zone.payload) not in allowed:
            raise GazestreamError(f"{zone.name!r}: a topic and payload are set in the config only")
    return Rules.model_validate(dict(rules) | {"zones": zones})


def zones_toml(station: Station) -> str:
    """As a person would write it: a table for each zone, and each shape on one line."""
    tables = []
    for zone in zones_of(station):
        shapes = [f"{k} = {json.dumps(zone.pop(k))}\n" for k in ("rect", "polygon") if k in zone]
        tables.append(f"[[zones]]\n{tomli_w.dumps(zone)}{''.join(shapes)}")
    return "\n".join(tables)
