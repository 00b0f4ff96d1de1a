"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import sys

import typer

from gazestream.cli.convert import convert
from gazestream.errors import GazestreamError

app = typer.Typer(
    help="Real-time activity and attention from live gaze.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.callback()(lambda: None)  # keeps a lone command a subcommand
app.command()(convert)


def main() -> None:
    try:
        app()
    except GazestreamError as error:
        sys.exit(f"error: {error}")
