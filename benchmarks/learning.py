"""What the loop saves annotators: run the missing cells of a table, and print it in Markdown."""

import argparse
import random
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pyramid_ner.cli.console import tell
from pyramid_ner.cli.simulate_command import draw_curves
from pyramid_ner.model.cache import Cache
from pyramid_ner.model.learning.simulation import Point, Project, cost_of, replay
from pyramid_ner.model.presets import load_preset
from pyramid_ner.model.text.scores import evaluate
from pyramid_ner.model.text.spans import Document

from . import results
from .corpora import POOL, load_split
from .results import Result

PRESET = load_preset("default")
STEP, ROUNDS = 100, {"random": 10, "ranked": 8}
SEEDS = {"genia-raw": 3, "scierc": 1, "litbank": 1}
FIRST_MODEL = 10
CLEAN, BATCHES = 300, (30, 300)

Table = dict[str, dict[str, str]]


@dataclass(frozen=True)
class Bench:
    corpora: Path
    cache: Cache
    device: str
    only: str
    plot: Path | None

    def project(self, seed: int = 0) -> Project:
        return Project(PRESET, self.cache, self.device, seed)

    def cell(self, name: str, run: Callable[[], Result]) -> Result | None:
        if self.only in name and not results.saved(name, PRESET):
            tell(f"Running {name}")
            results.save(name, PRESET, {"device": self.device} | run())
        return results.saved(name, PRESET)


def _curve(bench: Bench, corpus: str, order: str, seed: int) -> list[Point]:
    def run() -> Result:
        split = load_split(bench.corpora, corpus, None, seed, use_dev=False)
        pool = random.Random(0).sample(split.train, min(POOL, len(split.train)))
        points = replay(
            bench.project(seed), pool, split.test, ranked=order == "ranked", rounds=ROUNDS[order], step=STEP
        )
        return {"rounds": [{k: round(v, 4) if type(v) is float else v for k, v in asdict(p).items()} for p in points]}

    result = bench.cell(f"order {corpus} {order} seed={seed}", run)
    return [Point(**point) for point in result["rounds"]] if result else []


def mean_curve(runs: Sequence[Sequence[Point]]) -> list[Point]:
    def mean(points: Sequence[Point], name: str) -> float:
        return sum(getattr(point, name) for point in points) / len(points)

    return [
        replace(
            points[0],
            **{name: mean(points, name) for name, value in vars(points[0]).items() if isinstance(value, int | float)},
        )
        for points in zip(*runs, strict=False)
    ]


def order(bench: Bench) -> Table:
    table = {}
    for corpus, seeds in SEEDS.items():
        curves = {name: mean_curve([_curve(bench, corpus, name, seed) for seed in range(seeds)]) for name in ROUNDS}
        for name, score in (("model", "model_f1"), ("suggestions", "f1")) if all(curves.values()) else ():
            goal = curves["random"][-1]
            row = table[f"{corpus}, {name}"] = {"F1": f"{100 * getattr(goal, score):.1f}"}
            costs = cost_of(goal, curves["ranked"], score) or (0, 0)
            for unit, whole, cost in zip(("Words", "Spans"), (goal.words, goal.spans), costs, strict=True):
                row[f"{unit}, random"] = f"{whole:,.0f}"
                row[f"{unit}, ranked"] = f"{cost:,.0f} ({cost / whole - 1:+.0%})" if cost else "not reached"
        if bench.plot and corpus == "genia-raw":
            draw_curves(curves, bench.plot)
    return table


def noise(bench: Bench) -> Table:
    def run() -> Result:
        split = load_split(bench.corpora, "genia-raw", CLEAN + max(BATCHES), 0, use_dev=False)
        labels, rng = sorted({span.label for each in split.train for span in each.spans}), random.Random(0)

        def f1(project: Project) -> float:
            return round(
                evaluate(split.test, project.recommender().suggest([each.text for each in split.test])).overall.f1, 4
            )

        clean = bench.project()
        for document in split.train[:CLEAN]:
            clean.submit(document)
        clean.retrain()
        before, rows = f1(clean), {}
        for size in BATCHES:
            project = replace(clean, documents=list(clean.documents))
            for each in split.train[CLEAN : CLEAN + size]:
                project.submit(
                    Document(each.text, tuple(replace(span, label=rng.choice(labels)) for span in each.spans))
                )
            project.retrain()
            rows[f"{size} sentences"] = {"Before": before, "After a retrain": f1(project)}
        return {"f1": rows}

    result = bench.cell("noise genia-raw", run)
    rows = result["f1"] if result else {}
    return {name: {when: f"{100 * f1:.1f}" for when, f1 in row.items()} for name, row in rows.items()}


def run_table(description: str, *choices: Callable[[Bench], Table]) -> None:
    """Print the table that the command line names."""
    tables = {table.__name__: table for table in choices}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("table", choices=tables)
    parser.add_argument("corpora", type=Path, help="the folder of the corpora")
    parser.add_argument("--only", default="", help="run only the cells whose name has this in it")
    parser.add_argument("--cache", type=Path, default=Path(".encoding_cache"))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--plot", type=Path, help="also draw GENIA's two orders to this file")
    given = parser.parse_args()
    table = tables[given.table](Bench(given.corpora, Cache(given.cache), given.device, given.only, given.plot))
    print(results.markdown(table) if table else "not run")


if __name__ == "__main__":
    run_table(str(__doc__), order, noise)
