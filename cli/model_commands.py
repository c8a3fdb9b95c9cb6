"""`train`, `evaluate` and `predict`: the model on files, without Label Studio."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..backend.settings import load_settings
from ..model import scores
from ..model.presets import load_preset
from ..model.spans import Span
from . import options
from .console import print_table, progress_bars, tell
from .formats import jsonl

Folder = Annotated[Path, Argument(metavar="DIR", help="A model folder.")]


def train(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Labelled JSON Lines.")],
    out: Annotated[Path, Option(help="The model folder to write. An earlier model there is replaced.")],
    dev: Annotated[Path | None, Option(help="Labelled JSON Lines on which to choose the best weights.")] = None,
    preset: options.Preset = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Seed for the first weights and the order.")] = 0,
    device: options.Device = None,
    cache: Annotated[Path | None, Option(help="A folder that keeps the encoder's output for later runs.")] = None,
) -> None:
    """Train a model folder from labelled files."""
    settings = load_settings(preset=preset, device=device)
    recipe = load_preset(settings.preset)
    documents = [document for file in files for document in jsonl.read_documents(file)]
    dev_documents = jsonl.read_documents(dev) if dev else []

    from ..model import training
    from ..model.cache import Cache
    from ..model.folder import check_writable

    check_writable(out)
    with progress_bars() as progress:
        trained = training.train(
            documents,
            recipe,
            dev=dev_documents,
            seed=seed,
            device=settings.device,
            cache=Cache(cache) if cache else None,
            progress=progress,
        )
    trained.tagger.save(out)
    for warning in training.describe_left_out(trained.left_out):
        tell(f"warning: {warning}")
    on_dev = "" if trained.dev_f1 is None else f" F1 on {dev}: {trained.dev_f1:.3f}."
    print(f"Saved {out}, trained on {trained.spans} spans in {len(documents)} texts.{on_dev}")


def evaluate(
    folder: Folder,
    file: Annotated[Path, Argument(metavar="FILE", help="Labelled JSON Lines.")],
    as_json: options.Json = False,
    device: options.Device = None,
) -> None:
    """Score a model by exact match."""
    documents = jsonl.read_documents(file)
    result = scores.evaluate(documents, _find_spans(folder, [document.text for document in documents], device))
    if as_json:
        labels = {label: score.as_dict() for label, score in result.labels.items()}
        print(json.dumps(result.overall.as_dict() | {"nested_recall": result.nested_recall, "labels": labels}))
        return
    print_table(
        ["Label", "Precision", "Recall", "F1", "Gold spans"],
        (
            [label, f"{score.precision:.3f}", f"{score.recall:.3f}", f"{score.f1:.3f}", score.gold]
            for label, score in [*result.labels.items(), ("(all)", result.overall)]
        ),
    )
    if result.nested_recall is not None:
        print(f"Recall of nested spans: {result.nested_recall:.3f}")


def predict(
    folder: Folder,
    file: Annotated[Path, Argument(metavar="FILE", help="JSON Lines with a `text` on each line.")],
    device: options.Device = None,
) -> None:
    """Print each line of a file with the spans that a model finds in it."""
    records = jsonl.read_records(file)
    for record, spans in zip(records, _find_spans(folder, [record["text"] for record in records], device), strict=True):
        sys.stdout.buffer.write(jsonl.format_line(record, spans))
    sys.stdout.buffer.flush()


def _find_spans(folder: Path, texts: list[str], device: str | None) -> list[list[Span]]:
    from ..model.tagger import Tagger

    tagger = Tagger.load(folder, load_settings(device=device).device)
    with progress_bars() as progress:
        return tagger.predict(texts, progress=progress)
