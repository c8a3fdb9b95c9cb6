"""`train` and `evaluate`: the model on files, without Label Studio."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ..backend.settings import load_settings
from ..formats.entries import Report
from ..formats.hints import Hints
from ..formats.vocabulary import read_vocabulary
from ..model.cache import Cache
from ..model.errors import PyramidError
from ..model.linking.documents import Linking, resolved
from ..model.linking.vocabulary import Vocabulary
from ..model.text import Document, describe_left_out, scores
from . import errors_page, options, source_options
from .console import print_table, progress_bars, say, tell
from .file_commands import preset_for, read_documents, read_labelled, read_texts

if TYPE_CHECKING:
    from ..model.runtime.tagger import Tagger

_NO_DETAILS: dict[str, Any] = scores.with_interval([]) | {"labels": {}}

Folder = Annotated[Path, Argument(metavar="DIR", help="A model folder.")]


def train(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Labelled files, or folders of them.")],
    out: Annotated[Path, Option(help="The model folder to write.")],
    dev: Annotated[
        Path | None, Option(help="A labelled file on which to choose the best weights and fit the scores.")
    ] = None,
    unlabelled: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Texts to learn from as well. Any labels in them are ignored.")
    ] = None,
    vocabulary: source_options.Vocabulary = None,
    preset: options.Preset = None,
    from_: Annotated[Path | None, Option("--from", metavar="DIR", help="A model folder to continue.")] = None,
    replace: Annotated[bool, Option("--replace", help="Replace a model that is already in --out.")] = False,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="The seed of the training's random choices.")] = 0,
    device: options.Device = None,
    cache: options.Cache = None,
    format_: options.Format = None,
    text_field: options.TextField = None,
    columns: options.Columns = None,
) -> None:
    """Train a model on labelled files, and save it as a folder.

    All texts are held in memory, so give it only a part of a very large file.
    """
    if from_ and preset:
        raise PyramidError("a model that is continued keeps its preset: give --preset or --from, not both")
    if from_ and unlabelled:
        raise PyramidError("only a new model can learn from unlabelled texts: give --unlabelled or --from, not both")
    settings = load_settings(preset=preset, device=device)
    named = settings.project_preset(None)
    hints = Hints(format_, text_field, columns)
    documents = [
        each.document for each in read_labelled(files, Report(wants_split="train"), hints, also_the_models=True)
    ]
    dev_documents, kept = read_documents([dev], hints, "dev") if dev else [], Cache(cache) if cache else None
    texts = read_texts(unlabelled, Hints(None, text_field)) if unlabelled else []
    concepts = Vocabulary.build(read_vocabulary(vocabulary)) if vocabulary else None

    from ..model.runtime.folder import check_writable, holds_model
    from ..model.training.continuing import train_further
    from ..model.training.self_training import apart, new_texts, self_train

    if not (texts := new_texts(texts, (each.text for each in (*documents, *dev_documents)))) and unlabelled:
        tell("warning: the unlabelled files have no text that the labelled ones lack, so they are not used")
    by_people, guessed = apart(documents, dev_documents)
    check_writable(out)
    in_place = from_ is not None and from_.resolve() == out.resolve()
    if (replaces := holds_model(out)) and not (replace or in_place):
        raise PyramidError(f"{out} already holds a model: choose another folder, or pass --replace")
    older, device = _to_continue(from_, by_people, settings.device, kept) if from_ else None, settings.device
    if older and from_ and not in_place and older.encoders.lie_in(from_):
        tell(f"warning: the new model will use the encoders in {from_}, so keep that folder")
    recipe = preset_for(older.preset if older else named, [*(each.text for each in documents), *texts], device)
    with progress_bars() as progress:
        if older:
            trained = train_further(older, documents, dev=dev_documents, seed=seed, device=device, progress=progress)
        else:
            trained = self_train(
                documents, texts, recipe, dev=dev_documents, seed=seed, device=device, cache=kept, progress=progress
            )
    trained.tagger.set_linking(_linking(by_people, concepts, older.linking if older else None))
    trained.tagger.save(out)
    for warning in describe_left_out(trained.left_out):
        tell(f"warning: {warning}")
    on_dev = ""
    if trained.on_dev:
        figures = scores.headed(trained.on_dev.as_dict())
        low, high = figures["f1_interval"]
        on_dev = f" F1 on {dev}: {figures['f1']:.3f} ({low:.3f} to {high:.3f})."
    saved = "Replaced" if replaces else "Saved"
    others = f" and on {len(guessed)} that a model labelled" if guessed else ""
    others += f" and on {len(texts)} unlabelled ones" if texts else ""
    choices = sum(len(each.choices) for each in by_people)
    marks = " and ".join(f"{n} {what}" for n, what in ((trained.spans, "spans"), (choices, "choices")) if n)
    say(f"{saved} {out}, trained on {marks} in {len(by_people)} texts{others}.{on_dev}")


def evaluate(
    folder: Folder,
    file: Annotated[Path, Argument(metavar="FILE", help="A labelled file, or a folder of them.")],
    as_json: options.Json = False,
    errors: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a web page that quotes each wrong span.")
    ] = None,
    device: options.Device = None,
    format_: options.Format = None,
    text_field: options.TextField = None,
    columns: options.Columns = None,
) -> None:
    """Score a model on a labelled file. A span is right only if its start, its end and its label are."""
    errors_page.check_path(errors)
    entries = read_labelled([file], Report(wants_split="test"), Hints(format_, text_field, columns))
    documents = [entry.document for entry in entries]

    from ..model.runtime.tagger import Tagger

    tagger = Tagger.load(folder, load_settings(device=device).device)
    with progress_bars() as progress:
        found = tagger.annotate([document.text for document in documents], progress=progress)
    linking = tagger.linking
    documents = [resolved(each, linking.linker.vocabulary if linking else None) for each in documents]
    result, accuracy = scores.evaluate_documents(documents, found), linking.accuracy(documents) if linking else None
    figures = result.as_dict("labels", "lengths", "nesting")
    if errors:
        errors_page.save(errors, f"Errors of {folder} on {file}", entries, [each.spans for each in found], figures)
    if as_json:
        details = {sort: figures.get(sort, _NO_DETAILS) for sort in scores.DETAILS}
        details["concepts"] = details["concepts"] | {"accuracy": accuracy}
        print(json.dumps(figures | details | {"nested_recall": result.nested_recall}))
        return
    if figures["labels"] or "choices" not in figures:
        _print_scores("Label", [*figures["labels"].items(), ("(all)", figures)])
        for heading, part in (("Length in words", "lengths"), ("Nesting", "nesting")):
            say()
            _print_scores(heading, figures[part].items())
    for sort in filter(figures.__contains__, scores.DETAILS):
        say()
        kinds = ((kind.partition(": ")[2], each) for kind, each in figures[sort]["labels"].items())
        _print_scores(sort.capitalize(), [*kinds, ("(all)", figures[sort])], "Gold")
    if accuracy is not None:
        say()
        say(f"Given the right span, the first concept is right for {accuracy:.1%}.")


def _linking(documents: list[Document], vocabulary: Vocabulary | None, older: Linking | None) -> Linking | None:
    linking = Linking.trained(documents, vocabulary, older)
    listed = linking.linker.vocabulary if linking else None
    if older and listed is not older.linker.vocabulary:
        tell("warning: the vocabulary is new, so the model knows only the links that these files have")
    typed = [each.concept for document in documents for each in document.links]
    if listed and (unknown := [each for each in typed if not listed.resolve(each)]):
        tell(f"warning: {len(unknown)} of {len(typed)} concepts are not in the vocabulary, such as {unknown[0]!r:.80}")
    return linking


def _to_continue(folder: Path, documents: list[Document], device: str, cache: Cache | None) -> "Tagger":
    from ..model.runtime.tagger import Tagger
    from ..model.training.continuing import absent_labels

    tagger = Tagger.load(folder, device)
    tagger.cache = cache
    if new := {span.label for document in documents for span in document.spans} - set(tagger.labels):
        tell(f"New labels: {', '.join(sorted(new))}.")
    if absent := sorted(absent_labels(documents, tagger)):
        tell(f"The files have no span of {', '.join(absent)}, so the model also trains on those that it finds there.")
    return tagger


def _print_scores(heading: str, rows: Iterable[tuple[str, dict[str, Any]]], gold_heading: str = "Gold spans") -> None:
    """A figure with nothing to count is a dash."""
    cells = []
    for name, each in rows:
        gold, predicted = each["gold"], each["predicted"]
        counts = {"precision": predicted, "recall": gold, "f1": gold + predicted}
        figures = [f"{each[key]:.3f}" if count else "-" for key, count in counts.items()]
        within = "{:.2f}-{:.2f}".format(*each["f1_interval"]) if counts["f1"] else "-"
        cells.append([name, *figures, gold, predicted, within])
    print_table([heading, "Precision", "Recall", "F1", gold_heading, "Predicted", "F1's interval"], cells)
