"""brat's standoff format: a folder with each text in NAME.txt, its annotations in NAME.ann, and a config."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ...model.text import Document
from ..brat import FLAG, NO_LABEL
from ..entries import Entry, Report
from .corpus import Corpus
from .fitting import count_other_keys, one_word, one_word_labels, spans_of

_is_file_name = re.compile(r"\w[\w.-]{0,59}").fullmatch
_FRAGMENT = re.compile(r"\S(?:[^\n-\r\x1c-\x1e\x85\u2028\u2029]*\S)?")  # brat wants a span cut at each line break
_ANY_OVERLAP = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"  # or brat marks nested spans as errors


def write(corpus: Corpus, report: Report) -> list[dict[str, bytes]]:
    labels, (names, keys) = one_word_labels(corpus.entries, report), _names(corpus.entries)
    count_other_keys(corpus.entries, [*keys, "relations"], report)
    documents = [Document("") if entry.unlabelled else entry.document for entry in corpus.entries]
    details = _Details(corpus.entries, documents, report)
    config = ["[entities]", *sorted(labels.values()), "", "[relations]", _ANY_OVERLAP, *details.relation_types(), ""]
    config += ["[events]", "", "[attributes]", *details.attribute_types(), ""]
    folders = []
    for part in corpus.divided(list(zip(names, corpus.entries, documents, strict=True))):
        files = {"annotation.conf": "\n".join(config)}
        for name, entry, document in part:
            lines = *_lines(entry, labels), *details.lines(document)
            files |= {f"{name}.txt": entry.record["text"], f"{name}.ann": "".join(lines)}
        folders.append({name: content.encode() for name, content in files.items()})
    return folders


class _Details:
    """Relations and attributes under one-word names. An attribute whose only value is `FLAG` is written without it."""

    def __init__(self, entries: Sequence[Entry], documents: Sequence[Document], report: Report) -> None:
        pairs = list(zip(entries, documents, strict=True))
        relations = ((entry, each.label or NO_LABEL) for entry, document in pairs for each in document.relations)
        attributes = [(entry, each) for entry, document in pairs for each in document.attributes]
        self._relations = one_word(relations, "relation", report)
        words = ((entry, word) for entry, each in attributes for word in (each.name, each.value))
        self._words, self._values = one_word(words, "attribute", report, ",|"), defaultdict[str, set[str]](set)
        for _, each in attributes:
            self._values[self._words[each.name]].add(self._words[each.value])

    def relation_types(self) -> list[str]:
        return [f"{name}\tArg1:<ENTITY>, Arg2:<ENTITY>" for name in sorted(self._relations.values())]

    def attribute_types(self) -> list[str]:
        named = ((name, "|".join(sorted(values))) for name, values in sorted(self._values.items()))
        return [f"{name}\tArg:<ENTITY>" + f", Value:{values}" * (values != FLAG) for name, values in named]

    def lines(self, document: Document) -> Iterator[str]:
        ids = {span: f"T{number}" for number, span in enumerate(document.spans, 1)}
        for number, relation in enumerate(document.relations, 1):
            name = self._relations[relation.label or NO_LABEL]
            yield f"R{number}\t{name} Arg1:{ids[relation.head]} Arg2:{ids[relation.tail]}\n"
        for number, attribute in enumerate(document.attributes, 1):
            name, value = self._words[attribute.name], self._words[attribute.value]
            yield f"A{number}\t{name} {ids[attribute.span]}" + f" {value}" * (self._values[name] != {FLAG}) + "\n"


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
