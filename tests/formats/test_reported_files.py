"""Files shaped like those that users have reported, also as Windows saves them."""

import pytest

from pyramid_ner import formats
from tests.formats.test_other_tools_details import facts
from tests.needs import shared

MIRA, TARVIK = ("Mira Olsen", "PER"), ("Tarvik", "LOC")
FLEW = "Mira Olsen flew to Tarvik."
ZOLVEX = "Zolvex and rash. A rash followed."
FEVER = "Norvik fever", "Disease"
RIGHT = {
    "numbered-from-zero.conllu": [("Mira Olsen left .", [MIRA]), ("It rained", [])],
    "prodigy-answers.jsonl": [(FLEW, [("Mira Olsen", "PERSON")])],
    "prodigy-no-spans.jsonl": [("Took two Zolvex.", [("Zolvex", "DRUG")]), ("Slept badly.", [])],
    "ragged-columns.txt": [
        ("زار مدير بنك عمان المدينة أمس صباحا", [("مدير بنك عمان", "OCC"), ("بنك عمان", "ORG"), ("عمان", "GPE")])
    ],
    "tag-not-last.iob2": [("Mira Olsen left .", [MIRA])],
    "one-word-a-row.csv": [("Mira left early", [("Mira", "per")]), ("Tarvik slept", [("Tarvik", "geo")])],
    "label-with-space.conll": [
        ("Lettres reçues en 1952", [("Lettres reçues", "Titre 1"), ("1952", "DATE")]),
        ("Mira Olsen flew to Tarvik .", [("Tarvik", "Nom de lieu")]),
    ],
    "json-in-a-cell.csv": [(FLEW, [MIRA, TARVIK]), ("Tarvik welcomed Jon Brandt.", [TARVIK])],
    "quote-differs.json": [(FLEW, [MIRA])],
    "repeater.json": [(FLEW, [TARVIK])],
    "taxonomy.json": [(FLEW, [("Tarvik", "Place / Town")])],
    "doccano.jsonl": [(FLEW, [MIRA])],
    "hugging-face.jsonl": [("Mira left", [("Mira", "PER")])],
    "pubtator.txt": [("Norvik fever in sheep. We saw Norvik fever twice.", [FEVER, FEVER])],
    "webanno.tsv": [("Mira Olsen left", [MIRA])],
    "word-with-space.conll": [("Dela San Torvo slept", [("Dela San Torvo", "LOC")])],
    "inclusive-ends.jsonl": [("Anna flew to Tarvik with Mira", [("Anna", "PER"), TARVIK, ("Mira", "PER")])],
    "utf-16-offsets.jsonl": [("😂😂 Mira left Tarvik today", [("Mira", "PER"), TARVIK])],
    "padded-label.jsonl": [("Mira left Tarvik", [TARVIK]), ("Tarvik slept", [TARVIK])],
    "html-labels.json": [("In Tarvik", [TARVIK])],
    "webanno-zero-width.tsv": [("Left Tarvik", [TARVIK])],
    "dygie-six-items.json": [("Mira Olsen lives in Tarvik .", [MIRA, TARVIK])],
    "pubtator-concepts.txt": [(ZOLVEX, [("Zolvex", "Drug"), ("rash", "Effect")])],
    "bioc.xml": [(ZOLVEX, [("Zolvex", "Drug"), ("rash", "Effect")])],
    "spert.json": [("Mira Olsen lives in Tarvik .", [MIRA, TARVIK])],
    "doccano-relations.jsonl": [("Mira Olsen lives in Tarvik.", [MIRA, TARVIK])],
    "prodigy-relations.jsonl": [("Mira Olsen lives in Tarvik.", [MIRA, TARVIK])],
    "webanno-relations.tsv": [("Mira lives in Tarvik", [("Mira", "PER"), TARVIK])],
    "gliner.json": [("Mira Olsen lives in Tarvik .", [("Mira Olsen", "person"), ("Tarvik", "town")])],
}
LIVES_IN, CONCEPTS = {("Mira Olsen", "lives_in", "Tarvik")}, {("Zolvex", "X001"), ("rash", "X207")}
DETAILS = {
    "dygie-six-items.json": LIVES_IN,
    "pubtator-concepts.txt": CONCEPTS,
    "bioc.xml": {*CONCEPTS, ("Zolvex", "causes", "rash")},
    "spert.json": LIVES_IN,
    "doccano-relations.jsonl": LIVES_IN,
    "prodigy-relations.jsonl": LIVES_IN,
    "webanno-relations.tsv": {("Mira", "lives_in", "Tarvik")},
}


@pytest.mark.parametrize("name", RIGHT)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_file_gives_its_right_value(save, read, report, name, encoding, newline):
    content = "\n" + shared(f"reported-files/{name}").read_text(encoding="utf-8") + "\n\n"
    assert read(path := save(name, content.replace("\n", newline).encode(encoding))) == RIGHT[name]
    assert len(report.warnings) == {"prodigy-answers.jsonl": 2, "webanno-zero-width.tsv": 1}.get(name, 0)
    if name in DETAILS:
        assert facts(*formats.read(path)) == DETAILS[name]


def test_brat_quote_may_lack_its_quotation_marks(read):
    ((_, spans),) = read(shared("reported-files/brat-quote"))
    assert spans == [('"barking" cough', "Sign"), ("night", "Time")]
