"""Finding the header of a table of gaze, and the profile that fits it."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from gazestream.errors import GazestreamError
from gazestream.recordings.formats import vendors
from gazestream.recordings.formats.header import (
    Header,
    NoTableError,
    find_any_table,
    first_lines,
    found_instead,
    search_header,
)
from gazestream.recordings.formats.text import Text
from gazestream.recordings.trackers.guess import advice
from gazestream.recordings.trackers.mapping import Mapping
from gazestream.recordings.trackers.names import Names
from gazestream.recordings.trackers.options import ReadOptions
from gazestream.recordings.trackers.profiles import (
    COLUMN_KEYS,
    PLAIN,
    Profile,
    built_in,
    listed,
    parse_columns,
)


def recognise(path: Path, text: Text, options: ReadOptions) -> tuple[Header, Mapping]:
    keys, profiles = parse_columns(options.columns), _profiles(options)

    @cache
    def fit(names: Names) -> Mapping | None:
        timed = (profile for profile in profiles if names.find(profile.t) is not None)
        return next(filter(None, (Mapping.find(profile, names) for profile in timed)), None)

    header = vendors.bids_header(path, text)
    if not header and keys.get("t", "").startswith("#"):
        header = find_any_table(text)  # places fit any line, so the values must show the table
    if not (header and fit(header.names)):
        header = search_header(text, fit)
    if not header or not (mapping := fit(header.names)):
        raise NoTableError(f"{found_instead(text)}; {_expected(text, options)}")
    for name in (name for key in COLUMN_KEYS for name in listed(keys.get(key))):
        if header.names.find(name) is None:
            raise GazestreamError(f"has no column {name!r}; its columns are {header.names}")
    mapping.profile = vendors.refine(mapping.profile, path, header, options)
    return header, mapping


def _profiles(options: ReadOptions) -> list[Profile]:
    """Those to try, in order. `--columns` is one if it names the gaze, and else amends each."""
    keys = parse_columns(options.columns)
    if keys.keys() & {"x", "y", "yaw", "pitch", "direction", "zone"}:
        return [Profile("--columns", **keys)]
    # One that names a stream but no time column is for LSL alone, and must not take t,x,y.
    given = [profile for profile in options.profiles if not profile.stream or profile.t != "t"]
    profiles = [*given, PLAIN, *built_in().values()]
    if not keys:
        return profiles
    eyes = max(len(keys.get(key, ())) for key in ("valid", "validity"))
    return [replace(p, **keys) for p in profiles if eyes <= len(p.columns("x"))]


def _expected(text: Text, options: ReadOptions) -> str:
    if options.columns:
        return f"expected the columns in --columns {options.columns}"
    if not (header := find_any_table(text)):
        return advice(Names([]), [])
    header.below = first_lines(text, 5000)[header.body_starts : -1] or header.below
    return advice(header.names, header.rows())
