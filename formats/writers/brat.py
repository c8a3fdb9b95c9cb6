"""brat's standoff format: a folder with each text in NAME.txt, its spans in NAME.ann, and the labels' list."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ..entries import Entry, Report
from .corpus import Corpus
from .fitting import count_other_keys, one_word_labels, spans_of

_is_file_name = re.compile(r"\w[\w.-]{0,59}").fullmatch
_FRAGMENT = re.compile(r"\S(?:[^\n-\r\x1c-\x1e\x85\u2028\u2029]*\S)?")  # brat wants a span cut at each line break
_ANY_OVERLAP = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"  # or brat marks nested spans as errors


def write(corpus: Corpus, report: Report) -> list[dict[str, bytes]]:
    labels, (names, keys) = one_word_labels(corpus.entries, report), _names(corpus.entries)
    count_other_keys(corpus.entries, keys, report)
    config = "\n".join(["[entities]", *sorted(labels.values()), "", "[relations]", _ANY_OVERLAP, ""])
    folders = []
    for part in corpus.divided(list(zip(names, corpus.entries, strict=True))):
        files = {"annotation.conf": f"{config}\n[events]\n\n[attributes]\n"}
        for name, entry in part:
            files |= {f"{name}.txt": entry.record["text"], f"{name}.ann": "".join(_lines(entry, labels))}
        folders.append({name: content.encode() for name, content in files.items()})
    return folders


def _names(entries: Sequence[Entry]) -> tuple[list[str], list[str]]:
    """Each text's `id` or `task`, if these can name the files, or else its number; and the key that was used."""
    for key in ("id", "task"):
        values = [entry.record.get(key) for entry in entries]
        names = [f"{value:06}" if type(value) is int else str(value or "") for value in values]
        if all(map(_is_file_name, names)) and len({name.casefold() for name in names}) == len(names):
            return names, [key]
    return [f"{number:06}" for number in range(1, len(entries) + 1)], []


def _lines(entry: Entry, labels: Mapping[str, str]) -> Iterator[str]:
    for number, span in enumerate(spans_of(entry), 1):
        fragments = list(_FRAGMENT.finditer(entry.record["text"], span["start"], span["end"]))
        offsets = ";".join(f"{each.start()} {each.end()}" for each in fragments)
        words = " ".join(each[0] for each in fragments)
        yield f"T{number}\t{labels[span['label']]} {offsets}\t{words}\n"
