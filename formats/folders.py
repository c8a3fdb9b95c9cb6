"""The files that a folder stands for. Of a corpus that is split into train, dev and test, those of one split."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ..model.errors import PyramidError
from . import arrow, bioc, conll, hugging_face, table
from .entries import Place, Report
from .input_file import JSON_SUFFIXES, InputFile

BY_MODEL = "by-model"
"""In the name of a file or a brat folder, as in train.by-model.conll, it says that a model labelled the texts."""

# Cloud storage names its files by number alone.
_SUFFIXES = {"", ".ann", ".txt", ".spacy", ".pubtator", *JSON_SUFFIXES, *table.SUFFIXES, *conll.SUFFIXES}
_SUFFIXES |= arrow.SUFFIXES
_BRAT_SETTINGS = {"annotation.conf", "visual.conf", "tools.conf", "kb_shortcuts.conf"}
# Of several of these words in a name, the first counts. CoNLL-2003 has testa for dev, and testb for test.
_SPLIT_WORDS = {
    "test": "test(ing|b)?",
    "dev": "dev(el(op(ment)?)?)?|val(id(ation)?)?|testa",
    "train": "train(ing)?",
}
_NAMED_SHARE = 0.25  # of a folder's files. Fewer have such a word by chance, as blood_test.tsv does among many notes


def files_in(folder: Path, report: Report) -> list[Path]:
    if (folder / "state.json").is_file() and (shards := sorted(folder.glob("data-*.arrow"))):  # of `save_to_disk`
        return shards
    is_saved, children = (folder / "dataset_dict.json").is_file(), []
    for child in sorted(folder.glob("[!.]*")):
        if _describes_the_others(child):
            continue
        if child.is_dir() or child.suffix.lower() in _SUFFIXES or _split_in(child.suffix) or _is_bioc(child):
            children.append(child)
        else:
            report.count(Place(child), "file", "left out: read only if named")
    parts = [child for child in children if child.is_file() or is_saved or _split_in(child.name)]
    splits = _splits(parts)
    if len(splits) > 1 and report.wants_labels:
        chosen, why = _chosen(folder, splits, report), f"not of the split `{report.wants_split}`"
    else:
        chosen = [child for child in parts if child.is_file() or is_saved or len(splits) > 1]
        why = "read only if named"
    for child in sorted({*children} - {*chosen}):
        report.count(Place(child), "folder" if child.is_dir() else "file", f"left out: {why}")
    return [file for child in chosen for file in (files_in(child, report) if child.is_dir() else [child])]


def is_by_model(file: Path) -> bool:
    return BY_MODEL in file.name.split(".") or file.absolute().parent.suffix == f".{BY_MODEL}"


def annotations_beside(file: Path) -> Path | None:
    """The .ann file of a brat text."""
    suffix = {".txt": ".ann", ".TXT": ".ANN"}.get(file.suffix)
    return file.with_suffix(suffix) if suffix and file.with_suffix(suffix).is_file() else None


def _is_bioc(file: Path) -> bool:
    """Any other XML is no file of texts."""
    with suppress(PyramidError):
        return file.suffix.lower() == ".xml" and bioc.is_xml(InputFile(file))
    return False


def _describes_the_others(child: Path) -> bool:
    if child.name in hugging_face.NAME_FILES:
        return bool(InputFile(child).first.keys() & {"features", "O"})
    return child.name in (*_BRAT_SETTINGS, "dataset_dict.json")


def _split_in(name: str) -> str | None:
    """That of a name such as test.jsonl, en-dev.conll, TrainingSet or NCBItestset."""
    words = re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()
    for split, word in _SPLIT_WORDS.items():
        if re.search(rf"(?<![^\W\d_])({word})(data)?(?![^\W\d_])|({word})set", words):
            return split
    return None


def _splits(children: list[Path]) -> dict[str, list[Path]]:
    """What has no split in its name is `train`, or `other` if that is taken. A brat pair is one text, and no split."""
    pairs = {child for child in children if child.suffix.lower() == ".ann" or annotations_beside(child)}
    named = {child: split for child in children if child not in pairs and (split := _split_in(child.name))}
    if len(named) < _NAMED_SHARE * len(children):
        named = {
            child: split for child, split in named.items() if re.fullmatch(_SPLIT_WORDS[split], child.stem.lower())
        }
    splits = defaultdict[str, list[Path]](list)
    for child in children:
        splits[named.get(child, "")].append(child)
    if unnamed := splits.pop("", None):
        splits["other" if "train" in splits else "train"] = unnamed
    return dict(splits)


def _chosen(folder: Path, splits: dict[str, list[Path]], report: Report) -> list[Path]:
    if report.wants_split and report.wants_split in splits:
        return splits[report.wants_split]
    lacks = f", but no `{report.wants_split}`" if report.wants_split else ""
    example = splits[max(splits)][0]
    raise Place(folder).error(
        f"it holds the splits {', '.join(sorted(splits))}{lacks}; name the files or folders to read, such as {example}"
    )
