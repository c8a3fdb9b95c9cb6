"""Run the missing cells of a table, one at a time, and print the table in Markdown."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from pathlib import Path
from statistics import fmean
from typing import Any

from pyramid_ner.cli.console import tell
from pyramid_ner.model.cache import Cache

from .cells import PEERS, Cell
from .corpora import ADE_FOLDS
from .results import Result, markdown

SIZES = (50, 200, 1000)
PAPERS = ("pyramid-basic", "pyramid-full", "adjacent-attention")
LENGTHS = ("1", "2", "3", "4", "5-8", "9+")
ADE = [Cell("default", f"ade/{fold}") for fold in range(ADE_FOLDS)]


@dataclass(frozen=True)
class Figure:
    """The mean of one number over some cells."""

    cells: list[Cell]
    read: Callable[[Result], float] = itemgetter("f1")

    def value(self) -> float | None:
        results = [result for cell in self.cells if (result := cell.saved())]
        if len(results) < len(self.cells):
            return None
        return 100 * fmean(map(self.read, results))

    def __str__(self) -> str:
        value = self.value()
        return "not run" if value is None else f"{value:.1f}"


Table = dict[str, dict[str, Figure]]
"""Rows, and the columns of each."""


def _sample(system: str, size: int, **changes: Any) -> list[Cell]:
    seeds = range(1 if system in (*PEERS, "accurate") else 3)
    return [Cell(system, "genia-raw", size, seed, dev=False, **changes) for seed in seeds]


def samples() -> Table:
    rows = {
        "default": partial(_sample, "default"),
        "default, with a pool": partial(_sample, "default", pool=True),
        "default, 3 layers": partial(_sample, "default", layers=3),
        **{system: partial(_sample, system) for system in ("fast", "accurate", *PEERS)},
        "accurate, with a pool": partial(_sample, "accurate", pool=True),
    }
    return {row: {f"{size:,} sentences": Figure(cells(size)) for size in SIZES} for row, cells in rows.items()}


def scores() -> Table:
    rows = {f"genia-raw, {size:,}": _sample("default", size) for size in SIZES}
    rows |= {f"genia-raw, {size:,}, with a pool": _sample("default", size, pool=True) for size in SIZES}
    for corpus in ("scierc", "ade-relations", "crossner-politics", "litbank"):
        rows[f"{corpus}, 200"] = [Cell("default", corpus, 200, dev=False)]
    columns = {"Mean score": "mean_score", "Precision": "precision"}
    return {row: {name: Figure(cells, itemgetter(key)) for name, key in columns.items()} for row, cells in rows.items()}


def corpora() -> Table:
    rows = {
        "SciERC": [Cell("default", "scierc", seed=seed) for seed in range(3)],
        "SciERC, accurate": [Cell("accurate", "scierc")],
        "GENIA": [Cell("default", "genia")],
        "GENIA, accurate": [Cell("accurate", "genia")],
        "LitBank": [Cell("default", "litbank")],
        "ADE": ADE,
    }
    columns = {"F1": "f1", "Macro F1": "macro_f1", "Nested recall": "nested_recall"}
    return {row: {name: Figure(cells, itemgetter(key)) for name, key in columns.items()} for row, cells in rows.items()}


def overlaps() -> Table:
    """The share of texts in which any spans overlap."""
    return {"ADE": {name.title(): Figure(ADE, itemgetter(f"overlaps_{name}")) for name in ("found", "annotated")}}


def papers() -> Table:
    def of_length(length: str) -> Callable[[Result], float]:
        return lambda result: result["lengths"][length]

    return {
        f"{preset}, {corpus}": {"F1": Figure([cell]), "Nested recall": Figure([cell], itemgetter("nested_recall"))}
        | {f"{length} words": Figure([cell], of_length(length)) for length in LENGTHS}
        for corpus in ("scierc", "genia")
        for preset in PAPERS
        for cell in [Cell(preset, corpus, small_batches=corpus == "scierc")]
    }


def depths() -> Table:
    return {"default, scierc": {f"Depth {n}": Figure([Cell("default", "scierc", depth=n)]) for n in (4, 8, 16)}}


def plot_learning_curve(path: Path) -> None:
    from matplotlib.figure import Figure as Plot

    plot = Plot(figsize=(6, 3.4), layout="constrained")
    axes = plot.subplots()
    for system in ("default", *PEERS):
        points = [(size, f1) for size in SIZES if (f1 := Figure(_sample(system, size)).value()) is not None]
        axes.plot([size for size, _ in points], [f1 for _, f1 in points], marker="o", label=system.replace("_", " "))
    axes.set(xscale="log", xlabel="Labelled sentences of GENIA", ylabel="Exact-match F1")
    axes.set_xticks(SIZES, [f"{size:,}" for size in SIZES])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    plot.savefig(path, dpi=110)


def main() -> None:
    tables = {table.__name__: table for table in (samples, scores, corpora, overlaps, papers, depths)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("corpora", type=Path, help="the folder that holds genia, genia-raw, scierc, ade and litbank")
    parser.add_argument("--only", default="", help="run only the cells whose name has this in it")
    parser.add_argument("--cache", type=Path, default=Path(".encoding_cache"))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--plot", type=Path, help="also draw the samples' learning curve to this file")
    arguments = parser.parse_args()
    table = tables[arguments.table]()
    for cell in (cell for row in table.values() for figure in row.values() for cell in figure.cells):
        if arguments.only in cell.name and not cell.saved():
            tell(f"Running {cell.name}")
            cell.run(arguments.corpora, Cache(arguments.cache), arguments.device)
    print(markdown(table))
    if arguments.plot:
        plot_learning_curve(arguments.plot)


if __name__ == "__main__":
    main()
