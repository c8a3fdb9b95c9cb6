"""Run the missing parts of the speed benchmark, one at a time, and print its table in Markdown."""

import argparse
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import torch

from pyramid_ner.cli.console import tell

from ..results import markdown
from . import growth, memory, reading, scaling, serving, training
from .rows import Bench, Row

PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "training-200": partial(training.from_nothing, sentences=200),
    "training-1000": partial(training.from_nothing, sentences=1000),
    "retraining": training.retraining,
    "bulk": reading.bulk,
    "decoders": reading.decoders,
    "scaling": scaling.tenfold,
    "serving": serving.one_task,
    "annotating": growth.annotating,
    "ordering": serving.ordering,
    "first-day": serving.first_day,
    "web-memory": memory.web,
    "many-labels": memory.many_labels,
    "worker-memory": memory.worker,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds genia-raw")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--folder", type=Path, default=Path(".bench_cache"), help="finished parts; delete one to rerun")
    given = parser.parse_args()
    bench = Bench(given.corpora.resolve(), given.folder.resolve(), given.device)
    bench.folder.mkdir(parents=True, exist_ok=True)
    table: dict[str, dict[str, str]] = {}
    for name in given.only:
        saved = bench.folder / f"{name}.{bench.device}.json"
        if not saved.exists():
            tell(f"Running {name} on {bench.device} with {torch.get_num_threads()} threads")
            rows = {}
            for work, figures in PARTS[name](bench):
                tell(" | ".join([work, *figures.values()]))
                rows[work] = figures
            saved.write_text(json.dumps(rows, indent=1))
        table |= json.loads(saved.read_text())
    print(markdown(table))


if __name__ == "__main__":
    main()
