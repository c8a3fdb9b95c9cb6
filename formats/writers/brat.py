"""brat's standoff format: a folder with each text in NAME.txt, its annotations in NAME.ann, and a config."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from unicodedata import combining, normalize

from ...model.text import Attribute, Document, Span
from ..brat import FLAG, NO_LABEL, NO_SOURCE, OUR_NAMES
from ..entries import Entry, Report
from .corpus import Corpus, Folder
from .fitting import Use, count_other_keys, document_of, label_uses, one_word, respelt, spans_of

_is_file_name = re.compile(r"\w[\w.-]{0,59}").fullmatch
_FRAGMENT = re.compile(r"\S(?:[^\n-\r\x1c-\x1e\x85\u2028\u2029]*\S)?")  # brat wants a span cut at each line break
_ANY_OVERLAP = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"  # or brat marks nested spans as errors


def write(corpus: Corpus, report: Report) -> list[Folder]:
    key = _naming_key(corpus.entries)
    count_other_keys(corpus.entries, [*filter(None, [key]), "relations"], report)
    types = _Types(corpus.entries, report)

    def files(part: Iterable[tuple[int, Entry]]) -> Iterator[tuple[str, bytes]]:
        yield from ((name, content.encode()) for name, content in types.settings().items())
        for number, entry in part:
            name = _name(entry.record[key] if key else number)
            yield f"{name}.txt", entry.record["text"].encode()
            lines = *_lines(entry, types.stored), *types.lines(document_of(entry)), *_normalisations(entry, report)
            yield f"{name}.ann", "".join(lines).encode()

    return [Folder(files(part)) for part in corpus.numbered_parts()]


def _stored(name: str) -> str:
    """brat allows only a-z, A-Z, 0-9, _ and -. Letters lose their accents, and others are written by their number."""
    plain = "".join(each for each in normalize("NFKD", name) if not combining(each))
    numbered = re.sub(r"(?![\x00-\x7f])\w", lambda found: f"u{ord(found[0]):04x}", plain)
    return re.sub(r"[^a-zA-Z0-9_-]|^-", "_", numbered) or "_"  # a line of hyphens only divides brat's menu


def _stored_value(value: str) -> str:
    return re.sub("[,|]", "_", one_word(value))


class _Types:
    """Labels, relations and attributes as brat stores them. An attribute that is only ever `FLAG` has no value."""

    def __init__(self, entries: Iterable[Entry], report: Report) -> None:
        def relations() -> Iterator[Use]:
            return ((of, "relation", each.label or NO_LABEL) for of in entries for each in document_of(of).relations)

        def attributes() -> Iterator[tuple[Entry, Attribute]]:
            return ((entry, each) for entry in entries for each in document_of(entry).attributes)

        uses = chain(label_uses(entries), relations(), ((of, "attribute", each.name) for of, each in attributes()))
        self.stored = respelt(uses, _stored, "brat allows only a-z, A-Z, 0-9, _ and -", report)
        values = ((entry, "attribute", each.value) for entry, each in attributes())
        self._words = respelt(values, _stored_value, "a value must be one word", report)
        self._labels = {self.stored[name] for *_, name in label_uses(entries)}
        self._relations = {self.stored[name] for *_, name in relations()}
        self._values = defaultdict[str, set[str]](set)
        for _, each in attributes():
            self._values[self.stored[each.name]].add(self._words[each.value])

    def settings(self) -> dict[str, str]:
        """`visual.conf` has brat show the labels that it cannot store. In it, bars divide a label's forms."""
        relations = (f"{name}\tArg1:<ENTITY>, Arg2:<ENTITY>" for name in sorted(self._relations))
        config = ["[entities]", *sorted(self._labels), "", "[relations]", _ANY_OVERLAP, *relations, ""]
        config += ["[events]", "", "[attributes]", *self._attribute_types(), ""]
        files = {"annotation.conf": "\n".join(config)}
        changed = sorted((name, label) for label, name in self.stored.items() if name != label)
        if shown := [f"{name} | {label}" for name, label in changed if label.isprintable() and "|" not in label]:
            files["visual.conf"] = "\n".join([OUR_NAMES, "[labels]", *shown, "", "[drawing]", ""])
        return files

    def _attribute_types(self) -> list[str]:
        named = ((name, "|".join(sorted(values))) for name, values in sorted(self._values.items()))
        return [f"{name}\tArg:<ENTITY>" + f", Value:{values}" * (values != FLAG) for name, values in named]

    def lines(self, document: Document) -> Iterator[str]:
        ids = _ids(document)
        for number, relation in enumerate(document.relations, 1):
            name = self.stored[relation.label or NO_LABEL]
            yield f"R{number}\t{name} Arg1:{ids[relation.head]} Arg2:{ids[relation.tail]}\n"
        for number, attribute in enumerate(document.attributes, 1):
            name, value = self.stored[attribute.name], self._words[attribute.value]
            yield f"A{number}\t{name} {ids[attribute.span]}" + f" {value}" * (self._values[name] != {FLAG}) + "\n"


def _normalisations(entry: Entry, report: Report) -> Iterator[str]:
    document = document_of(entry)
    ids = _ids(document)
    for number, link in enumerate(document.links, 1):
        if (concept := one_word(link.concept)) != link.concept:
            report.count(entry.place, "concept", "written with _ for each space: an id must be one word")
        source = "" if re.match(".+:.", concept) and not concept.startswith(NO_SOURCE) else NO_SOURCE
        words = " ".join(document.text[link.span.start : link.span.end].split())
        yield f"N{number}\tReference {ids[link.span]} {source}{concept}\t{words}\n"


def _ids(document: Document) -> dict[Span, str]:
    return {span: f"T{number}" for number, span in enumerate(document.spans, 1)}


def _naming_key(entries: Iterable[Entry]) -> str | None:
    """`task` or `id`, if each text has its own and it can name a file."""
    for key in ("task", "id"):
        names = [_name(entry.record.get(key)).casefold() for entry in entries]
        if all(map(_is_file_name, names)) and len(set(names)) == len(names):
            return key
    return None


def _name(value: object) -> str:
    return f"{value:06}" if type(value) is int else str(value or "")


def _lines(entry: Entry, labels: Mapping[str, str]) -> Iterator[str]:
    for number, span in enumerate(spans_of(entry), 1):
        fragments = list(_FRAGMENT.finditer(entry.record["text"], span["start"], span["end"]))
        offsets = ";".join(f"{each.start()} {each.end()}" for each in fragments)
        words = " ".join(each[0] for each in fragments)
        yield f"T{number}\t{labels[span['label']]} {offsets}\t{words}\n"
