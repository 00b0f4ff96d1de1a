"""A report: one HTML page that needs no other file, and runs no script."""

import base64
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
svg { display: block; margin: auto; max-width: 100%; height: auto; zoom: 1.2 }
figcaption { font-size: .85rem; color: #444; margin: .4rem 0 }
.table { overflow-x: auto }
table { border-collapse: collapse; font-size: .85rem; width: 100%; border-block: 2px solid #222;
  font-variant-numeric: tabular-nums }
th { border-bottom: 1px solid #222 }
th, td { padding: .2rem .6rem; text-align: right; white-space: nowrap }
.long { white-space: normal; overflow-wrap: anywhere; min-width: 10rem }
tr > :first-child { text-align: left }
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
        def line(tag: str, cells: Sequence[object]) -> str:
            texts = [(" class=long" * (len(text) > 20), escape(text)) for text in map(str, cells)]
            return f"<tr>{''.join(f'<{tag}{kind}>{text}</{tag}>' for kind, text in texts)}</tr>"

        self._tables += 1
        body = "\n".join(line("td", row) for row in rows)
        self._parts.append(
            f"<figure><figcaption><b>Table {self._tables}.</b> {escape(caption)}</figcaption>"
            f'<div class="table"><table><thead>{line("th", header)}</thead>'
            f"<tbody>{body}</tbody></table></div></figure>"
        )

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """`name` becomes part of a file name, so it must not be a user's text."""
        number = len(self.figures) + 1
        file = f"{number:02}-{name}.svg"
        svg = self.figures[file] = to_svg(figure, str(number))
        link = "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
        self._parts.append(
            f"<figure>{svg}<figcaption><b>Figure {number}.</b> {escape(caption)} "
            f'<a download="{escape(file)}" href="{link}">Save as SVG</a></figcaption></figure>'
        )

    def html(self) -> str:
        body = "\n".join(self._parts)
        return (
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
            f"<title>{escape(self.title)}</title><style>{_CSS}</style></head>\n"
            f"<body>\n{body}\n</body></html>\n"
        )

    def save(self, path: str | PathLike[str]) -> None:
        write_file(path, self.html())

    def save_figures(self, folder: str | PathLike[str]) -> None:
        for file, svg in self.figures.items():
            write_file(Path(folder, file), svg)
