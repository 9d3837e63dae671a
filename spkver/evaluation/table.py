"""A table as text, as LaTeX and as tab-separated values. Users' names stay text in each."""

import csv
import io
import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

FORMULA_STARTS = tuple("=+-@")
LATEX_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after the end of a row, these would be read as its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
COLUMN_CHARACTERS = 60  # of small type in one column of a two-column paper
NAME_CHARACTERS = 32


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""  # how it was measured
    text_columns: int = 1  # the leading columns, which hold words; the others hold numbers

    def as_text(self) -> str:
        """A very long name stands on a line of its own, above its figures."""
        lines = [self.header, *(["" if len(name) > COLUMN_CHARACTERS else name, *rest] for name, *rest in self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        padding = [str.ljust if number < self.text_columns else str.rjust for number in range(len(widths))]
        cells = (zip(padding, line, widths, strict=True) for line in lines)
        aligned = ["  ".join(pad(cell, width) for pad, cell, width in line).rstrip() for line in cells]
        for place, (name, *_) in enumerate(self.rows, 1):
            if name != lines[place][0]:
                aligned[place] = f"{name}\n{aligned[place]}"
        return "\n".join([self.title, *aligned, *textwrap.wrap(self.note, 120, break_on_hyphens=False)])

    def as_latex(self) -> str:
        """A float for booktabs, over both columns of a paper if one is too narrow."""
        header = [broken(cell, 9, r"(?<= )") for cell in self.header]
        rows = [[broken(cell, NAME_CHARACTERS) for cell in row] for row in self.rows]
        width = sum(
            max(len(line) for cell in column for line in cell) + 2 for column in zip(header, *rows, strict=True)
        )
        sides = "l" * self.text_columns + "r" * (len(header) - self.text_columns)
        environment = "table*" if width > COLUMN_CHARACTERS else "table"
        caption = re.sub(r"^Table (\d+)\.", r"The paper's Table \1:", f"{self.title}. {self.note}".strip())
        lines = [
            f"\\begin{{{environment}}}[tbp]",
            f"\\caption{{{_latex_text(caption)}}}",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            f"\\begin{{tabular}}{{{sides}}}",
            r"\toprule",
            _latex_row(header, sides, "b"),
            r"\midrule",
            *(_latex_row(row, sides, "t") for row in rows),
            r"\bottomrule",
            r"\end{tabular}",
            f"\\end{{{environment}}}",
        ]
        return "\n".join(lines)


def broken(text: str, width: int, between: str = r"(?<=[+,/])(?!\d)|(?<=, )") -> list[str]:
    """Lines of at most `width` where the text allows. By default a fusion's name breaks after a plus sign."""
    lines = [""]
    for piece in re.split(between, text):
        if lines[-1] and len((lines[-1] + piece).strip()) > width:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines]


def _latex_text(text: str) -> str:
    escaped = "".join(LATEX_ESCAPES.get(sign, sign) for sign in text)
    escaped = re.sub(r"\b([PC])\\_(target|miss|fa)\b", r"$\1_{\\mathrm{\2}}$", escaped)
    return re.sub(r"-(?=-)", "-{}", escaped)


def _latex_row(cells: Sequence[Sequence[str]], sides: str, anchor: str) -> str:
    def cell(lines: Sequence[str], side: str) -> str:
        text = r"\\".join(map(_latex_text, lines))
        if side == "r":
            text = re.sub(r"(?<=\d)-(?=\d)", "--", re.sub(r"(?<![\w.])-(?=\d)", "$-$", text))
        return text if len(lines) == 1 else f"\\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{text}\\end{{tabular}}"

    return " & ".join(map(cell, cells, sides)) + r" \\"


def latex_document(tables: Iterable[Table]) -> list[str]:
    return [r"% Tables to \input or paste. They need \usepackage{booktabs}.", *(f"\n{t.as_latex()}" for t in tables)]


def number(value: float, decimals: int, sign: str = "") -> str:
    return f"{value:{sign}.{decimals}f}" if math.isfinite(value) else "-"


def tab_separated(rows: Sequence[Mapping[str, Any]], header: Sequence[str] = ()) -> list[str]:
    """The lines of a file for a spreadsheet. `header` serves where there are no rows."""

    def cell(name: str, value: Any) -> str:
        if isinstance(value, str):
            is_formula = value.startswith(FORMULA_STARTS) and not re.fullmatch(r"[-+]?[\d.]+(e[-+]?\d+)?", value)
            return f"'{value}" if is_formula else value  # or a spreadsheet would run it
        digits = 9 if "threshold" in name else 5
        return str(value) if isinstance(value, int) else "" if math.isnan(value) else f"{value:.{digits}g}"

    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(cell("", name) for name in (rows[0] if rows else header))
    writer.writerows(map(cell, row, row.values()) for row in rows)
    return [text.getvalue().removesuffix("\n")]
