"""The papers' tables: their own figures, ours by their methods, and ours refined."""

import re
from collections.abc import Iterator, Mapping

from spkver.evaluation.metrics import Costs
from spkver.evaluation.results import Result
from spkver.evaluation.table import Table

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
SOURCES = "The paper's figures are on NIST 2001 data, so compare the pattern and not the values."
REFINEMENTS = {r"\bgmm\b": "gmm-atnorm", r"psk\d*": r"\g<0>-root", r"word\d": r"\g<0>@refined", "-align": "-eigalign"}


def refined_name(name: str) -> str:
    """The system that stands for one of the papers' when our refinements are taken."""
    for pattern, replacement in REFINEMENTS.items():
        name = re.sub(pattern, replacement, name)
    return name


def paper_tables(results: Mapping[str, Result], costs: Costs) -> Iterator[Table]:
    """Those of the papers' tables whose systems were run, without the rows and columns that would be empty."""

    def figure(name: str, metric: str = "eer") -> str:
        return (
            f"{results[name].figures[metric]:.{2 if metric == 'eer' else costs.decimals}f}" if name in results else "-"
        )

    for title, paper in SEQUENCE_KERNEL_TABLES.items():
        names = [name for name in paper if name in results or refined_name(name) in results]
        if 2 * len(names) <= len(paper):
            continue
        columns = {"system": names, "paper's EER %": [f"{paper[name]:.2f}" for name in names]}
        for whose, systems in (("its method:", names), ("refined:", [refined_name(name) for name in names])):
            if not results.keys().isdisjoint(systems):
                columns[f"{whose} EER %"] = [figure(name) for name in systems]
                columns[f"{whose} minDCF"] = [figure(name, "min_dcf") for name in systems]
        note = f"minDCF is not normalised, at {costs}. {SOURCES}"
        if "refined: EER %" in columns:
            note += " Refined, gmm is gmm-atnorm and each kernel takes -root."
        yield Table(title, list(columns), list(zip(*columns.values(), strict=True)), note)
    for title, grid in ALIGNMENT_TABLES.items():
        rows, note = [], f"EER in %, where misses equal false alarms, for each mix l of the aligned kernel. {SOURCES}"
        for row, eers in grid.items():
            names = [row.partition("-")[0], *(f"{row}-align{mix}" for mix in MIXES[1:])]
            ours = {"its method": names, "refined": [refined_name(name) for name in names]}
            ours = {whose: systems for whose, systems in ours.items() if not results.keys().isdisjoint(systems[1:])}
            if ours:
                rows.append([row, "paper", *(f"{eer:.2f}" for eer in eers)])
                rows += [["", whose, *map(figure, systems)] for whose, systems in ours.items()]
            if "refined" in ours:
                note += f" Refined, {names[2]} is {refined_name(names[2])}."
        if rows:
            yield Table(title, ["system", "by", *(f"l={mix}" for mix in MIXES)], rows, note, text_columns=2)
