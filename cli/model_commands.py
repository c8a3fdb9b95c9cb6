"""`train`, `evaluate` and `predict`: the model on files, without Label Studio."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..backend.settings import load_settings
from ..formats import jsonl
from ..model.cache import Cache
from ..model.presets import load_preset
from ..model.text import Span, describe_left_out, scores
from . import options
from .console import print_bytes, print_table, progress_bars, say, tell
from .file_commands import read_documents, read_records

Folder = Annotated[Path, Argument(metavar="DIR", help="A model folder.")]


def train(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Labelled files, or folders of them.")],
    out: Annotated[Path, Option(help="The model folder to write. An earlier model there is replaced.")],
    dev: Annotated[Path | None, Option(help="A labelled file on which to choose the best weights.")] = None,
    preset: options.Preset = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Seed for the first weights and the order.")] = 0,
    device: options.Device = None,
    cache: options.Cache = None,
) -> None:
    """Train a model folder from labelled files."""
    settings = load_settings(preset=preset, device=device)
    recipe = load_preset(settings.preset)
    documents = read_documents(files)
    dev_documents, kept = read_documents([dev]) if dev else [], Cache(cache) if cache else None

    from ..model import training
    from ..model.runtime.folder import check_writable

    check_writable(out)
    if replaces := out.is_dir() and any(out.iterdir()):
        tell(f"warning: the model in {out} will be replaced when the training ends")
    with progress_bars() as progress:
        trained = training.train(
            documents, recipe, dev=dev_documents, seed=seed, device=settings.device, cache=kept, progress=progress
        )
    trained.tagger.save(out)
    for warning in describe_left_out(trained.left_out):
        tell(f"warning: {warning}")
    on_dev = "" if trained.dev_f1 is None else f" F1 on {dev}: {trained.dev_f1:.3f}."
    saved = "Replaced" if replaces else "Saved"
    say(f"{saved} {out}, trained on {trained.spans} spans in {len(documents)} texts.{on_dev}")


def evaluate(
    folder: Folder,
    file: Annotated[Path, Argument(metavar="FILE", help="A labelled file, or a folder of them.")],
    as_json: options.Json = False,
    device: options.Device = None,
) -> None:
    """Score a model by exact match."""
    documents = read_documents([file])
    result = scores.evaluate(documents, _find_spans(folder, [document.text for document in documents], device))
    if as_json:
        parts = {"labels": result.labels, "lengths": result.lengths, "nesting": result.nesting}
        breakdowns = {key: {name: score.as_dict() for name, score in part.items()} for key, part in parts.items()}
        print(json.dumps(result.overall.as_dict() | {"nested_recall": result.nested_recall} | breakdowns))
        return
    _print_scores("Label", [*result.labels.items(), ("(all)", result.overall)])
    for heading, part in (("Length in words", result.lengths), ("Nesting", result.nesting)):
        say()
        _print_scores(heading, part.items())


def predict(
    folder: Folder,
    file: Annotated[Path, Argument(metavar="FILE", help="Plain text, any other format that is read, or a folder.")],
    device: options.Device = None,
) -> None:
    """Print each text of a file with the spans that a model finds in it."""
    records = read_records(file)
    found = _find_spans(folder, [record["text"] for record in records], device)
    print_bytes(jsonl.encode_lines(map(jsonl.with_found, records, found)))


def _print_scores(heading: str, rows: Iterable[tuple[str, scores.Score]]) -> None:
    """A figure with nothing to count is a dash."""
    cells = []
    for name, each in rows:
        figures = (each.precision, each.predicted), (each.recall, each.gold), (each.f1, each.gold + each.predicted)
        cells.append([name, *(f"{value:.3f}" if count else "-" for value, count in figures), each.gold, each.predicted])
    print_table([heading, "Precision", "Recall", "F1", "Gold spans", "Predicted"], cells)


def _find_spans(folder: Path, texts: list[str], device: str | None) -> list[list[Span]]:
    from ..model.runtime.tagger import Tagger

    tagger = Tagger.load(folder, load_settings(device=device).device)
    with progress_bars() as progress:
        return tagger.predict(texts, progress=progress)
