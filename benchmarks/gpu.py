"""The loop through a real `serve`, on a GPU and then on the CPU, with the times side by side.

It needs no Label Studio and no corpus, as the texts are the demo's. It runs no review and no ranking. It exits with 1
if `serve` logs an error, or unless the two devices' suggestions are alike. So far it has been run only with
`--device cpu`, which compares the CPU with itself.
"""

import argparse
import random
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import httpx
import torch

from demo import servers
from demo.project import samples
from pyramid_ner.cli.console import tell
from pyramid_ner.model import Document, PyramidError, Span
from pyramid_ner.model.devices import choose_device
from pyramid_ner.model.encoders import Encoders
from pyramid_ner.model.presets import load_preset
from pyramid_ner.model.text import evaluate

from .corpora import joined
from .results import markdown
from .speed.rows import duration, timed
from .studio import Studio

ALIKE = 0.85  # the F1 of one run's suggestions against the other's. A GPU draws other dropout, as another seed would
_FIRST, _LATER = 90, 20  # annotated sentences; so few more that the retrain continues the first model
_SENTENCES_IN_A_TASK, _SINGLE_TASKS = 12, 5
_WITHOUT_REVIEWS = {"PYRAMID_JOBS": "sync,train,rank,fill"}  # Start Training would ask for one


@dataclass(frozen=True)
class Outcome:
    seconds: dict[str, float]
    suggested: list[list[Span]]  # for each unseen sentence


def run_loop(device: str, annotated: list[Document], unseen: list[Document], bulk: int) -> Outcome:
    """On a new data folder, so that nothing is cached."""
    labels = sorted({span.label for document in annotated for span in document.spans})
    rng = random.Random(0)
    tasks = [joined(rng.sample(unseen, _SENTENCES_IN_A_TASK)) for _ in range(_SINGLE_TASKS + bulk)]
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.backend(Path(folder, "data"), servers.free_port(), ["--device", device], _WITHOUT_REVIEWS) as server,
    ):
        studio = Studio(server.wait_until_up().url, "1.1767225600", labels)
        try:
            studio.setup()
            seconds = {"The first training": _train(studio, annotated[:_FIRST], 1)}
            seconds["A retrain"] = _train(studio, annotated[_FIRST:], _FIRST + 1)
            suggested = studio.predict(unseen)  # not timed, as it also loads the model
            singly = [timed(partial(studio.predict, [task])) for task in tasks[:_SINGLE_TASKS]]
            seconds["`/predict`, one unseen task"] = median(singly)
            seconds[f"`/predict`, {bulk} unseen tasks"] = timed(partial(studio.predict, tasks[_SINGLE_TASKS:]))
        except (RuntimeError, httpx.HTTPError) as error:
            raise PyramidError(f"on {device}, {error}. The log of `serve`:\n{server.log.read_text()}") from None
        if " ERROR " in (log := server.log.read_text()):  # it may have gone on with the CPU, or without the model
            raise PyramidError(f"on {device}, `serve` logged an error:\n{log}")
    return Outcome(seconds, suggested)


def _train(studio: Studio, documents: list[Document], first_task: int) -> float:
    """Annotate the documents. Returns the seconds from Start Training until their version serves."""
    before = studio.status()["model_version"]
    for task, document in enumerate(documents, first_task):
        studio.annotate(task, document)

    def start_and_wait() -> None:
        studio.event("START_TRAINING")
        if (status := studio.wait(lambda status: status["state"] == "idle", every=0.1))["model_version"] == before:
            raise RuntimeError(f"no new version serves: {status['messages']}")

    return timed(start_and_wait)


def compare(device: str, on_device: Outcome, on_cpu: Outcome, unseen: list[Document]) -> tuple[str, bool]:
    """A report, and whether the suggestions are alike. Two runs that suggest nothing are not."""
    columns, rows = (f"On {device}", "Against cpu", "Ratio"), {}
    for work, seconds in on_device.seconds.items():
        rows[work] = duration(seconds), duration(on_cpu.seconds[work]), f"{seconds / on_cpu.seconds[work]:.2f}"
    first, second = (f"{100 * evaluate(unseen, each.suggested).f1:.1f}" for each in (on_device, on_cpu))
    rows[f"F1 on {len(unseen)} unseen sentences"] = first, second, ""
    of_cpu = [Document(each.text, tuple(spans)) for each, spans in zip(unseen, on_cpu.suggested, strict=True)]
    agreement = evaluate(of_cpu, on_device.suggested).f1
    table = markdown({name: dict(zip(columns, row, strict=True)) for name, row in rows.items()})
    verdict = f"The suggestions {'are alike' if agreement >= ALIKE else 'differ'}"
    measure = f"one run's have an F1 of {100 * agreement:.1f} against the other's, and need {100 * ALIKE:.0f}"
    return f"{table}\n\n{verdict}: {measure}.", agreement >= ALIKE


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-gpu", description=__doc__)
    parser.add_argument("--device", default="cuda", help="the device to compare with the CPU: cuda, cuda:N or cpu")
    parser.add_argument("--tasks", type=int, default=100, help="in the bulk request")
    given = parser.parse_args()
    if given.tasks < 1:
        parser.error("--tasks must be at least 1")
    if given.device.startswith("cuda") and not torch.cuda.is_available():
        sys.exit(f"error: PyTorch {torch.__version__} finds no CUDA device. To try this command without: --device cpu")
    documents = samples()
    random.Random(0).shuffle(documents)
    annotated, unseen, outcomes = documents[: _FIRST + _LATER], documents[_FIRST + _LATER :], []
    try:
        device = choose_device(given.device)
        Encoders(load_preset("default"), torch.device("cpu"))  # so that neither run waits for the download
        for name in (str(device), "cpu"):
            tell(f"Running the loop on {name}")
            outcomes.append(run_loop(name, annotated, unseen, given.tasks))
    except PyramidError as error:
        sys.exit(f"error: {error}")
    gpu = torch.cuda.get_device_name(device) if device.type == "cuda" else "no GPU"
    report, alike = compare(str(device), outcomes[0], outcomes[1], unseen)
    print(f"PyTorch {torch.__version__}, {gpu}, CPU threads: {torch.get_num_threads()}\n\n{report}")
    sys.exit(not alike)


if __name__ == "__main__":
    main()
