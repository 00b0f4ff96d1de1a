"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import errno
import io
import os
import sys

import typer

from gazestream.cli.live.cluster import cluster
from gazestream.cli.live.demo import demo
from gazestream.cli.live.record import record
from gazestream.cli.live.replay import replay
from gazestream.cli.live.schemas import schemas
from gazestream.cli.live.serve import config, serve
from gazestream.cli.live.streams import streams
from gazestream.cli.offline.calibrate import calibrate
from gazestream.cli.offline.compare import compare
from gazestream.cli.offline.convert import convert
from gazestream.cli.offline.driving import alerts, drives
from gazestream.cli.offline.evaluate import evaluate
from gazestream.cli.offline.predict import predict
from gazestream.cli.offline.similarity import similarity
from gazestream.cli.offline.study import fixations, measures, quality
from gazestream.cli.offline.train import train
from gazestream.errors import GazestreamError, needing_packages

app = typer.Typer(
    help="Real-time activity and attention from live gaze.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo)
app.command()(serve)
app.command()(replay)
app.command()(record)
app.command()(streams)
app.command()(train)
app.command()(evaluate)
app.command()(predict)
app.command()(fixations)
app.command()(measures)
app.command()(quality)
app.command()(alerts)
app.command()(drives)
app.command()(convert)
app.command()(calibrate)
app.command()(config)
app.command()(schemas)
app.command()(similarity)
app.command()(compare)
app.add_typer(cluster, name="cluster")


def _unraisable(what: "sys.UnraisableHookArgs") -> None:
    """Ctrl-C in a callback of the compiler would print a traceback, and then be ignored."""
    if what.exc_type is KeyboardInterrupt:
        os._exit(130)
    sys.__unraisablehook__(what)


def main() -> None:
    sys.unraisablehook = _unraisable
    if isinstance(sys.stdout, io.TextIOWrapper):  # results are UTF-8, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        try:
            with needing_packages():
                app()
        finally:
            sys.stdout.flush()
    except GazestreamError as error:
        sys.exit(f"error: {error}")
    except OSError as error:  # such as a full disk, or a pipe whose reader has left
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python fails again, flushing at exit
        place = f"{error.filename}: " if error.filename else ""
        closed_pipe = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)
        quiet = error.errno in closed_pipe and not place
        sys.exit(1 if quiet else f"error: {place}{error.strerror or error}")
