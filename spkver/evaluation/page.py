"""One self-contained HTML page. Everything that goes in is escaped here."""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from html import escape

from spkver.evaluation.table import Table

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; margin-bottom: .4rem; overflow-wrap: anywhere }
h2 { font-size: 1.25rem; margin-top: 2.5rem; border-bottom: 1px solid #ccd3dc; break-after: avoid }
h3 { font-size: 1rem; margin: 1.6rem 0 .3rem; break-after: avoid }
p, li, dd { overflow-wrap: anywhere }
li { margin: .25rem 0 }
dt { font-weight: 600; margin-top: .4rem }
nav a { margin-right: 1rem; white-space: nowrap; color: #005a8f }
.lead { font-size: 1.15rem; background: #eef4f9; border-left: 4px solid #0072b2; padding: .7rem 1rem }
.note, figcaption { font-size: .87em; color: #4a5565; margin: .3rem 0 0 }
.scroll { overflow-x: auto }
.short { break-inside: avoid }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: .94em }
th, td { padding: .2rem .6rem; text-align: right; vertical-align: top }
td { white-space: nowrap }
th { border-bottom: 1px solid #1c2430; vertical-align: bottom }
.text { text-align: left; white-space: normal }
td.text { overflow-wrap: anywhere }
.whole { white-space: nowrap }
tr { break-inside: avoid }
tbody tr:nth-child(even) { background: #f2f5f8 }
figure { margin: 1rem 0; break-inside: avoid }
img { max-width: 100%; zoom: 1.45 }
img[src^="data:image/png"] { zoom: 1; width: 29rem }
@page { margin: 15mm }
@media print {
  html { font-size: 9pt }
  body { font-size: 9pt; margin: 0; padding: 0; max-width: none }
  nav { display: none }
  .scroll { overflow: visible }
  th, td { padding: .1rem .35rem }
  img { zoom: 1 }
  img[src^="data:image/png"] { width: 3.35in }
}
"""
ROWS_KEPT_TOGETHER = 25
UNBROKEN_CHARACTERS = 24


def _text(words: str) -> str:
    """A long name, as of a fusion, may break after each plus sign."""
    return re.sub(rf"\S{{{UNBROKEN_CHARACTERS + 1},}}", lambda name: name[0].replace("+", "+<wbr>"), escape(words))


def _row(tag: str, cells: Iterable[str], text_columns: int) -> str:
    def cell(column: int, words: str) -> str:
        if column >= text_columns:
            return f"<{tag}>{escape(words)}</{tag}>"
        pieces = re.split(r"(?<=\+)", words) if len(words) > UNBROKEN_CHARACTERS else [words]
        if tag == "td" and max(map(len, pieces)) <= 2 * UNBROKEN_CHARACTERS:
            kept_whole = (f'<span class="whole">{escape(piece)}</span>' for piece in pieces)
            title = f' title="{escape(words)}"' if pieces[1:] else ""
            return f'<td class="text"{title}>{"<wbr>".join(kept_whole)}</td>'
        return f'<{tag} class="text">{escape(words)}</{tag}>'

    return "<tr>" + "".join(cell(*numbered) for numbered in enumerate(cells)) + "</tr>"


class Page:
    def __init__(self, title: str, lead: str) -> None:
        self._title, self._lead = escape(title), _text(lead)
        self._links: list[str] = []
        self._body: list[str] = []

    def section(self, heading: str) -> None:
        anchor = f"section{len(self._links) + 1}"
        self._links.append(f'<a href="#{anchor}">{escape(heading)}</a>')
        self._body.append(f'<h2 id="{anchor}">{escape(heading)}</h2>')

    def paragraph(self, text: str) -> None:
        self._body.append(f"<p>{_text(text)}</p>")

    def bullets(self, sentences: Iterable[str]) -> None:
        self._body.append("<ul>" + "".join(f"<li>{_text(sentence)}</li>" for sentence in sentences) + "</ul>")

    def definitions(self, meanings: Mapping[str, str]) -> None:
        entries = (f"<dt>{_text(term)}</dt><dd>{_text(meaning)}</dd>" for term, meaning in meanings.items())
        self._body.append(f"<dl>{''.join(entries)}</dl>")

    def table(self, table: Table) -> None:
        rows = "\n".join(_row("td", row, table.text_columns) for row in table.rows)
        self._body.append(
            f'<div class="{"short" if len(table.rows) <= ROWS_KEPT_TOGETHER else "long"}"><h3>{_text(table.title)}</h3>'
            f'<div class="scroll"><table><thead>{_row("th", table.header, table.text_columns)}</thead>'
            f'<tbody>\n{rows}\n</tbody></table></div><p class="note">{_text(table.note)}</p></div>'
        )

    def figure(self, image: bytes, caption: str) -> None:
        """A PNG or an SVG."""
        kind = "png" if image.startswith(b"\x89PNG") else "svg+xml"
        tag = f'<img alt="{escape(caption)}" src="data:image/{kind};base64,{b64encode(image).decode()}">'
        self._body.append(f"<figure>{tag}<figcaption>{_text(caption)}</figcaption></figure>")

    def html(self) -> str:
        head = (
            '<meta charset="utf-8"><meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
        )
        return "\n".join(
            [
                '<!doctype html>\n<html lang="en">',
                f"<head>{head}<title>{self._title}</title><style>{STYLE}</style></head>",
                f'<body><h1>{self._title}</h1><p class="lead">{self._lead}</p><nav>{" ".join(self._links)}</nav>',
                *self._body,
                "</body></html>",
            ]
        )
