"""Results as tables: the papers' own, and one with every system."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from spkver.evaluation.results import Result

MIXES = ("0", "0.1", "0.3", "0.5")
# The papers' EERs, measured on NIST 2001 data.
SEQUENCE_KERNEL_TABLES = {
    "Table 1. UPSK and UMPSK": {"gmm": 7.21, "upsk": 9.37, "umpsk": 7.45, "gmm+upsk": 6.13, "gmm+umpsk": 5.98},
    "Table 2. TUPSK": {
        "gmm": 7.21,
        "umpsk": 7.45,
        "tupsk2000": 8.07,
        "tupsk4000": 7.87,
        "tupsk8000": 7.58,
        "umpsk+tupsk2000": 7.26,
        "umpsk+tupsk4000": 7.09,
        "umpsk+tupsk8000": 6.98,
        "gmm+umpsk+tupsk8000": 5.83,
    },
}
ALIGNMENT_TABLES = {
    "Table 1. Prosodic bigrams": {"prosody": (15.13, 13.80, 13.14, 13.67)},
    "Table 2. Articulatory unigrams": {"artic": (14.33, 11.28, 11.55, 11.45)},
    "Table 3. Lexical unigrams": {
        "word1-pca100": (11.41, 10.88, 10.25, 10.75),
        "word1-pca150": (11.41, 10.78, 9.82, 10.09),
        "word1-pca200": (11.41, 10.62, 9.56, 9.16),
    },
    "Table 4. Lexical bigrams": {
        "word2-pca100": (9.85, 9.69, 9.29, 9.16),
        "word2-pca150": (9.85, 9.69, 9.29, 9.02),
        "word2-pca200": (9.85, 9.56, 9.02, 8.89),
    },
}


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def as_text(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        aligned = ["  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) for line in lines]
        return "\n".join([self.title, *aligned])


def paper_tables(results: Mapping[str, Result]) -> Iterator[Table]:
    """Those of the papers' tables for which every system is there."""
    for title, paper in SEQUENCE_KERNEL_TABLES.items():
        if paper.keys() <= results.keys():
            figures = {name: results[name].figures for name in paper}
            rows = [
                [name, f"{own['eer']:.2f}", f"{own['min_dcf']:.4f}", f"{paper[name]:.2f}"]
                for name, own in figures.items()
            ]
            yield Table(title, ["system", "EER %", "minDCF", "paper's EER % on NIST"], rows)
    for title, grid in ALIGNMENT_TABLES.items():
        systems = {row: [row.partition("-")[0], *(f"{row}-align{mix}" for mix in MIXES[1:])] for row in grid}
        if all(name in results for names in systems.values() for name in names):
            rows = [
                [
                    row,
                    *(f"{results[name].figures['eer']:.2f}" for name in names),
                    " ".join(f"{eer:5.2f}" for eer in grid[row]),
                ]
                for row, names in systems.items()
            ]
            yield Table(f"{title}, EER %", ["", *(f"l={mix}" for mix in MIXES), "paper's on NIST"], rows)


def summary_table(results: Mapping[str, Result], subsets: Sequence[str]) -> Table:
    def row(name: str, figures: Mapping[str, float]) -> list[str]:
        pooled = [
            f"{figures['eer']:.2f}",
            f"{figures['eer_low']:.2f}-{figures['eer_high']:.2f}",
            f"{figures['min_dcf']:.4f}",
        ]
        return [name, *pooled, *(f"{figures[f'eer_{subset}']:.2f}" for subset in subsets)]

    header = ["system", "EER %", "95% interval", "minDCF", *subsets]
    rows = [row(name, result.figures) for name, result in results.items()]
    return Table("All systems, with EER % by split and sex. Intervals resample speakers.", header, rows)


def calibration_table(results: Mapping[str, Result]) -> Table:
    columns = {"act_dcf": "actual DCF", "min_dcf": "minDCF", "cllr": "Cllr", "min_cllr": "minimum Cllr"}
    rows = [[name, *(f"{result.figures[column]:.4f}" for column in columns)] for name, result in results.items()]
    return Table(
        "Calibration, which only fused or calibrated scores can be expected to have",
        ["system", *columns.values()],
        rows,
    )
