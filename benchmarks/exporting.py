"""`export --all` on some tasks and on ten times as many: the command's CPU time and peak memory. It needs Linux."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from .results import markdown
from .stand_in_studio import serving

_PROGRAM = sys.executable, "-m", "pyramid_ner.cli"


def cost_of(data: Path, key: str, texts: list[str], count: int, to: str) -> str:
    """Each text is numbered, so that no two are encoded as one."""
    numbered = enumerate(islice(cycle(texts), count), 1_000_000)
    tasks = [{"id": number, "data": {"text": f"{number} {text}", "ward": number % 50}} for number, text in numbered]
    flags = "--all", "--project", key, "--data-dir", str(data), "--to", to, "--out", str(data.parent / f"all.{to}")
    with serving(key, tasks) as variables:
        environment = os.environ | variables | {"OMP_NUM_THREADS": "1", "PYRAMID_DEVICE": "cpu"}
        with subprocess.Popen([*_PROGRAM, "export", *flags], stdout=subprocess.PIPE, env=environment) as process:
            said = b"".join(process.stdout or ()).decode()
            _, status, usage = os.wait4(process.pid, 0)
    if status or f"Saved {count} texts" not in said:
        sys.exit(f"export did not write {count} texts: {said}")
    return f"{usage.ru_utime + usage.ru_stime:.0f} s, {usage.ru_maxrss * 1024 / 1e6:.0f} MB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a data folder whose first project has a model; it is copied")
    parser.add_argument("texts", type=Path, help="a file with a text on each line")
    parser.add_argument("--tasks", type=int, default=10_000, help="in the smaller project")
    parser.add_argument("--to", default="jsonl")
    given = parser.parse_args()
    lines = given.texts.read_text(encoding="utf-8").splitlines()
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(given.data, Path(folder, "data"))
        statuses = json.loads(subprocess.check_output([*_PROGRAM, "status", "--json", "--data-dir", copy]))
        sizes = given.tasks, 10 * given.tasks
        costs = {f"{size:,} tasks": cost_of(copy, statuses[0]["project"], lines, size, given.to) for size in sizes}
    print(markdown({given.to: costs}))
