"""What the demo shows: a live table on a terminal, and plain lines in a pipe."""

import asyncio
import logging
import os
import sys
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from rich import box
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from gazestream.core.messages import Attention, Dwell, Event, Message, Prediction
from gazestream.live.hub import Hub
from gazestream.live.logs import start_logs
from gazestream.live.output import Listener
from gazestream.model.file import load_model

NEWS_LINES = 6
COLOURS = {"attentive": "green", "distracted": "bold red", "unknown": "dim"}


@dataclass
class Row:
    """The latest of one stream."""

    prediction: Prediction | None = None
    attention: Attention | None = None
    dwell: Dwell | None = None
    command: str = ""
    start: float | None = None
    told: float = 0.0


def _label(prediction: Prediction | None) -> str:
    reason = prediction and prediction.reason
    return (prediction and prediction.label) or f"({(reason or 'starting').replace('_', ' ')})"


def _state(attention: Attention | None) -> str:
    if attention is None:
        return ""
    alerts = attention.all_alerts
    return f"{attention.state}: {', '.join(alerts)}" if alerts else attention.state


class Display:
    def __init__(self, hub: Hub, simulated: bool) -> None:
        self.rules, self.rows = hub.engine.rules, defaultdict[str, Row](Row)
        self._bar_width = 5 if self.rules.commands or self.rules.watches else 15
        self.news = deque[str](maxlen=NEWS_LINES)
        gaze = "SIMULATED viewers, not real people" if simulated else "recordings, replayed"
        topics = f"{hub.settings.prefix}/<stream>/<type>"
        self.title = f"gazestream demo: {gaze}"
        model, name = hub.engine.model, hub.settings.model
        taught = model.fingerprint != load_model(name).fingerprint  # Teach's model may be live
        self.model = f"model {'from Teach' if taught else name}: {', '.join(model.classes)}"
        self.where = f"{topics} at {hub.settings.broker}; Ctrl-C ends it"

    def take(self, message: Message) -> str | None:
        """Note a message, and return a line if it says something new. Labels repeat each second."""
        if not isinstance(message, Prediction | Attention | Dwell | Event):
            return None
        row, text = self.rows[message.stream], ""
        if row.start is None:
            row.start = row.told = message.t
        if isinstance(message, Prediction):
            if _label(message) != _label(row.prediction) or abs(message.t - row.told) >= 1:
                text, row.told = _label(message), message.t
                text += f" {message.confidence:.0%}" if message.label else ""
            row.prediction = message
        elif isinstance(message, Attention):
            text = _state(message) * (_state(message) != _state(row.attention))
            row.attention = message
        elif isinstance(message, Dwell):
            row.dwell = message if message.progress else None
        else:
            text, row.command = f"{message.event} {message.name}", message.name
        line = f"{message.t - row.start:6.1f} s  {message.stream:<18}  {message.type:<10}  {text}"
        if text and (isinstance(message, Event) or getattr(message, "alerts", None)):
            self.news.append(line)
        return line if text else None

    def table(self, width: int, height: int) -> RenderableType:
        table = Table(box=box.SIMPLE_HEAD, width=min(width, 110), pad_edge=False)
        table.add_column("Stream", max_width=24)
        table.add_column("Prediction", width=15)
        table.add_column("Confidence", width=self._bar_width + 5)
        if self.rules.watches:
            table.add_column("Attention", width=10 if self.rules.commands else None)
        if self.rules.commands:
            table.add_column("Command")
        if len(table.columns) == 3:
            table.add_column("Next most likely")
        table.columns[-1].ratio = 1
        for column in table.columns:
            column.no_wrap = True
        room = max(height - NEWS_LINES - 10, 4)
        for name in sorted(self.rows)[:room]:
            table.add_row(Text(name), *self._cells(self.rows[name]))
        if len(self.rows) > room:
            table.caption = f"and {len(self.rows) - room} more"
        news = (Text(line, no_wrap=True, overflow="ellipsis") for line in self.news)
        head = Text(self.title, "bold yellow"), Text(self.model), Text(self.where, "dim")
        return Group(*head, table, *news, "")

    def _cells(self, row: Row) -> list[RenderableType]:
        said = row.prediction
        style = "bold green" if said and said.label else "dim"
        share = said.confidence if said and said.reason in (None, "unsure") else 0.0
        cells = [Text(_label(said), style), _bar(share, f"{share:4.0%}", self._bar_width, style)]
        if self.rules.watches:
            state = row.attention.state if row.attention else "unknown"
            cells.append(Text(_state(row.attention), COLOURS[state]))
        if self.rules.commands and row.dwell:
            cells.append(_bar(row.dwell.progress, row.dwell.zone, 5, "yellow"))
        elif self.rules.commands:
            cells.append(Text(row.command and f"last: {row.command}", "magenta"))
        if len(cells) == 2 and said and share:
            ranked = sorted(said.probabilities.items(), key=lambda pair: -pair[1])
            name, share = ranked[bool(said.label)]
            cells.append(Text(f"{name} {share:.0%}", "dim"))
        return cells


def _bar(share: float, text: str, width: int, style: str) -> RenderableType:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(width=width)
    bar = ProgressBar(1, share, width, complete_style=style, finished_style=style)
    grid.add_row(bar, Text(text, no_wrap=True))
    return grid


@asynccontextmanager
async def shown(hub: Hub, simulated: bool) -> AsyncIterator[None]:
    """Show the hub's messages inside this block. A reader that closes the pipe cancels it."""
    display, console, task = Display(hub, simulated), Console(), asyncio.current_task()
    assert task

    def say(line: str | None) -> None:
        try:
            if line:
                print(line, flush=True)
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            task.cancel()

    if not (sys.stdout.isatty() and console.is_interactive):
        say(f"{display.title}\n{display.model}\n{display.where}")
        hub.attach(Listener(lambda message: say(display.take(message))))
        yield
        return

    async def draw(live: Live) -> None:
        while True:
            live.update(display.table(*console.size), refresh=True)
            await asyncio.sleep(0.1)

    hub.attach(Listener(display.take))
    with Live(console=console, auto_refresh=False) as live:
        start_logs(hub.settings.log)  # again, as Live has put itself in place of standard error
        logging.getLogger("gazestream").setLevel(logging.WARNING)
        drawing = asyncio.create_task(draw(live))
        try:
            yield
        finally:
            drawing.cancel()
            live.update(display.table(*console.size))
