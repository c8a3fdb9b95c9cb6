"""`predict` on a file and on one ten times as long: the command's CPU time and peak memory. It needs Linux."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from .results import markdown

FORMATS: dict[str, tuple[str, Callable[[int, str], str]]] = {
    "Plain text": (".txt", lambda _, text: text),
    "JSON Lines": (".jsonl", lambda number, text: json.dumps({"id": number, "text": text})),
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(model: Path, file: Path, lines: int) -> Cost:
    """This process loads no model, as a child's peak memory starts at its parent's size."""
    command = [sys.executable, "-m", "pyramid_ner.cli", "predict", str(model), str(file), "--device", "cpu"]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        printed = sum(1 for _ in process.stdout or ())
        _, status, usage = os.wait4(process.pid, 0)
    if status or printed != lines:
        sys.exit(f"predict printed {printed} of {lines} lines")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def measure(model: Path, texts: list[str], name: str, lines: int) -> dict[str, str]:
    """The longer file has the same texts ten times. Each is numbered, so that no two are encoded as one."""
    (suffix, written), costs = FORMATS[name], []
    with tempfile.TemporaryDirectory() as folder:
        for count in (1, lines, 10 * lines):
            with (path := Path(folder, f"texts{suffix}")).open("w", encoding="utf-8") as file:
                for number, text in enumerate(islice(cycle(texts[:lines]), count), 100_000):
                    print(written(number, f"{number} {text}"), file=file)
            costs.append(cost_of(model, path, count))
    start, short, long = costs
    return {
        f"{lines:,} lines": f"{short.seconds:.0f} s, {short.megabytes:.0f} MB",
        f"{10 * lines:,} lines": f"{long.seconds:.0f} s, {long.megabytes:.0f} MB",
        "Ratio of times": f"{long.seconds / short.seconds:.1f}",
        "Less the start-up": f"{(long.seconds - start.seconds) / (short.seconds - start.seconds):.1f}",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a model folder")
    parser.add_argument("corpus", type=Path, help="JSON Lines with a text on each line")
    parser.add_argument("--lines", type=int, default=2000, help="of the shorter file")
    given = parser.parse_args()
    sentences = [" ".join(json.loads(line)["text"].split()) for line in given.corpus.read_bytes().splitlines()]
    print(markdown({name: measure(given.model, sentences, name, given.lines) for name in FORMATS}))
