"""One self-contained HTML page. Everything that goes in is escaped here."""

from base64 import b64encode
from html import escape

from spkver.evaluation.tables import Table

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ccd3dc }
nav a { margin-right: 1rem }
.scroll { overflow-x: auto; margin: 1.2rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600; padding-bottom: .3rem; white-space: nowrap }
th, td { padding: .2rem .7rem; text-align: right; white-space: nowrap; vertical-align: top }
th:first-child, td:first-child, .prose th, .prose td { text-align: left }
.prose td:last-child { white-space: normal }
th { border-bottom: 1px solid #1c2430 }
tbody tr:nth-child(even) { background: #f2f5f8 }
figure { margin: 1rem 0 }
img { max-width: 100% }
"""


class Page:
    def __init__(self, title: str) -> None:
        self._title = escape(title)
        self._links: list[str] = []
        self._body: list[str] = []

    def section(self, heading: str) -> None:
        anchor = f"section{len(self._links) + 1}"
        self._links.append(f'<a href="#{anchor}">{escape(heading)}</a>')
        self._body.append(f'<h2 id="{anchor}">{escape(heading)}</h2>')

    def paragraph(self, text: str) -> None:
        self._body.append(f"<p>{escape(text)}</p>")

    def table(self, table: Table, prose: bool = False) -> None:
        header = "".join(f"<th>{escape(cell)}</th>" for cell in table.header)
        rows = "\n".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in table.rows)
        self._body.append(
            f'<div class="scroll{" prose" * prose}"><table><caption>{escape(table.title)}</caption>'
            f"<thead><tr>{header}</tr></thead><tbody>\n{rows}\n</tbody></table></div>"
        )

    def figure(self, png: bytes, caption: str) -> None:
        image = f'<img alt="{escape(caption)}" src="data:image/png;base64,{b64encode(png).decode()}">'
        self._body.append(f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>")

    def html(self) -> str:
        head = (
            '<meta charset="utf-8"><meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
        )
        return "\n".join(
            [
                '<!doctype html>\n<html lang="en">',
                f"<head>{head}<title>{self._title}</title><style>{STYLE}</style></head>",
                f"<body><h1>{self._title}</h1><nav>{' '.join(self._links)}</nav>",
                *self._body,
                "</body></html>",
            ]
        )
