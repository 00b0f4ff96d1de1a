"""A report: one HTML page that needs no other file, and runs no script."""

import base64
import re
from collections.abc import Iterable, Sequence
from html import escape
from os import PathLike
from pathlib import Path

from matplotlib.figure import Figure

from gazestream.analysis.reports.plots import to_svg
from gazestream.atomic import write_file

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_CSS = """
body { font: 16px/1.5 Georgia, serif; color: #1a1a1a; background: #fff; max-width: 54rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h1, h2, h3, table, figcaption { font-family: system-ui, sans-serif }
h1 { font-size: 1.7rem; line-height: 1.2 }
h2 { font-size: 1.25rem; margin-top: 2.2rem; border-bottom: 1px solid #ccc }
h3 { font-size: 1.05rem }
figure { margin: 1.6rem 0; break-inside: avoid }
svg { display: block; margin: auto; max-width: 100%; min-width: 26rem; height: auto; zoom: 1.2 }
figcaption { font-size: .85rem; color: #444; margin: .4rem 0 }
.scrolls { overflow-x: auto }
table { border-collapse: collapse; font-size: .85rem; width: 100%; border-block: 2px solid #222;
  font-variant-numeric: tabular-nums }
thead { border-bottom: 1px solid #222 }
tbody tr:nth-child(even) { background: #f4f4f4 }
th, td { padding: .2rem .6rem; text-align: right; white-space: nowrap }
.long { white-space: normal; min-width: 8rem; max-width: 24rem }
.text { text-align: left }
.note { border-left: 3px solid #e69f00; padding-left: .8rem }
@media print { a[download] { display: none } h2, h3 { break-after: avoid } }
"""


class Page:
    """Every argument is plain text, and is escaped here."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.figures: dict[str, str] = {}
        """The SVG of each figure, by its file name."""
        self._tables = 0
        self._parts = [f"<h1>{escape(title)}</h1>"]

    def heading(self, text: str, level: int = 2) -> None:
        self._parts.append(f"<h{level}>{escape(text)}</h{level}>")

    def paragraph(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def note(self, text: str) -> None:
        """A paragraph that the reader should not miss."""
        self._parts.append(f'<p class="note">{escape(text)}</p>')

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]], caption: str) -> None:
        texts = [list(map(str, row)) for row in rows]
        styles = [_column_style([row[i] for row in texts]) for i in range(len(header))]

        def line(cells: Sequence[str], tag: str) -> str:
            tags = [tag if text else "td" for text in cells]  # an empty cell heads nothing
            parts = zip(tags, styles, map(escape, cells), strict=True)
            return f"<tr>{''.join(f'<{t}{style}>{text}</{t}>' for t, style, text in parts)}</tr>"

        self._tables += 1
        title, body = f"Table {self._tables}", "\n".join(line(row, "td") for row in texts)
        table = f"<table><thead>{line(header, 'th')}</thead><tbody>{body}</tbody></table>"
        self._parts.append(
            f"<figure><figcaption><b>{title}.</b> {escape(caption)}</figcaption>"
            f"{_scrolling(table, 'group', title)}</figure>"
        )

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """`name` becomes part of a file name, so it must not be a user's text."""
        number = len(self.figures) + 1
        title, file = f"Figure {number}", f"{number:02}-{name}.svg"
        svg = self.figures[file] = to_svg(figure, str(number))
        link = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
        self._parts.append(
            f"<figure>{_scrolling(svg, 'img', title)}<figcaption><b>{title}.</b> {escape(caption)} "
            f'<a download="{escape(file)}" href="{link}">Save as SVG</a></figcaption></figure>'
        )

    def html(self) -> str:
        body = "\n".join(self._parts)
        return (
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
            f"<title>{escape(self.title)}</title><style>{_CSS}</style></head>\n"
            f"<body><main>\n{body}\n</main></body></html>\n"
        )

    def save(self, path: str | PathLike[str]) -> None:
        write_file(path, self.html())

    def save_figures(self, folder: str | PathLike[str]) -> None:
        for file, svg in self.figures.items():
            write_file(Path(folder, file), svg)


def _column_style(cells: Sequence[str]) -> str:
    """Figures are set to the right and words to the left. Long words may wrap."""
    if all(re.fullmatch(r"([-–\d.,%/ ]|to)*", cell) for cell in cells):
        return ""
    return ' class="text long"' if max(map(len, cells)) > 20 else ' class="text"'


def _scrolling(content: str, role: str, title: str) -> str:
    """What is too wide for the screen scrolls on its own, by keyboard too."""
    return f'<div class="scrolls" tabindex="0" role="{role}" aria-label="{title}">{content}</div>'
