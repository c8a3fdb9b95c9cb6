import tracemalloc

import pytest

from pyramid_ner.formats import phrases
from pyramid_ner.formats.phrases import read_patterns, read_phrases
from pyramid_ner.model.errors import PyramidError
from pyramid_ner.model.suggest.phrase_list import ANY_CASE


def test_list_is_read_as_a_spreadsheet_saves_it(tmp_path):
    (path := tmp_path / "phrases.tsv").write_bytes(b'"Bank, ""Old"""\tOrg\r\n"Q" ship\t\t"Org"\t\r\n\t\r\n')
    assert read_phrases(path) == {'Bank, "Old"': ["Org"], '"Q" ship': ["Org"]}


@pytest.mark.parametrize(
    "content",
    [
        '"Zoë, Inc.",Org\nOslo,place\n',
        "Zoë, Inc.;Org\r;\rOslo;place\rOslo;place",
        'Term, Type\n"Zoë, Inc.", Org\n\nTerm, Type\nOslo, place\n',
        "\ufeffOur glossary, 2024;;\r\n;;\r\nID;CATEGORY;Name\r\n1;Org;Zoë, Inc.\r\n2;place;Oslo\r\n",
        'phrase\tnote\tlabel\r\nZoë, Inc.\t"two\r\nlines"\tOrg\r\nOslo\t\tplace\r\n'.encode("utf-16"),
        "text\tentity\nZoë, Inc.\tOrg\nOslo\tplace\n",
        '{"label": "Org", "pattern": "Zoë, Inc.", "id": "z"}\n{"label": "place", "pattern": [{"ORTH": "Oslo"}]}\n',
    ],
)
def test_glossary_is_read_however_it_was_saved(save, content):
    assert read_phrases(save("glossary.txt", content)) == {"Zoë, Inc.": ["Org"], "Oslo": ["place"]}


def test_entry_that_looks_like_a_header_hides_none_above_it(save):
    assert read_phrases(save("g.tsv", "int\tType\nname\tType\n")) == {"int": ["Type"], "name": ["Type"]}


def test_words_of_a_token_pattern_are_joined(save):
    path = save("g.jsonl", '{"label": "P", "pattern": [{"lower": "new"}, {"TEXT": "York"}]}')
    assert read_phrases(path) == {f"{ANY_CASE}new York": ["P"]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Oslo,P\nRome,Italy,P\n", "line 2: write a phrase, a comma and a label"),
        ("term,label\nRome, Italy,P\n", "line 2: 3 cells under 2 columns"),
        ("term,label\n\nRome\n", "line 3: the label is empty"),
        ('term,label\n"Rome,P\nOslo,P\n', "line 2: not valid CSV"),
        ('{"label": "P", "pattern": "a"}\n{"label": "P", "pattern": [{"POS": "NOUN"}]}', "line 2: a token pattern"),
        ('{"label": "P", "pattern": [{"LOWER": "a", "OP": "?"}]}', "line 1: a token pattern"),
        ('{"text": "Oslo"}', "line 1: write"),
        ("", "has no phrases"),
        ("\ufeffterm,label\r\n,\r\n", "has no phrases"),
    ],
)
def test_bad_row_is_named_by_its_line(save, content, cause):
    with pytest.raises(PyramidError, match=cause):
        read_phrases(save("g.txt", content))


@pytest.mark.parametrize("row", ["a,P\n", '{"label": "P", "pattern": "a"}\n'])
def test_too_many_entries_are_refused(save, monkeypatch, row):
    monkeypatch.setattr(phrases, "MAX_ENTRIES", 2)
    assert read_phrases(save("g.txt", row * 2)) == {"a": ["P"]}
    with pytest.raises(PyramidError, match="more than a million entries"):
        read_phrases(save("g.txt", row * 3))


def test_patterns_keep_their_bars_commas_and_backslashes(save):
    path = save("p.csv", 'Label,Pattern\nDose,"\\d{1,3} ?(mg|ml)"\nGene,IL-\\d|p53\n')
    assert read_patterns(path) == [(r"\d{1,3} ?(mg|ml)", "Dose"), (r"IL-\d|p53", "Gene")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("pattern,label\na+,A\n(b,B\n", r"line 3: `\(b` is not a regular expression"),
        ("a+,A\n", "no header"),
        ("pattern,label\n", "has no patterns"),
        ("pattern,label\n" + "a{100000},A\n" * 3, "line 4: .* is too large"),
    ],
)
def test_bad_patterns_file_is_named_by_its_line(save, content, cause):
    with pytest.raises(PyramidError, match=cause):
        read_patterns(save("p.csv", content))


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("((a{1000}){1000}){1000}", "too large"),
        ("(?x)(?=a{1 000}?){1 000}+", "too large"),
        ("(" * 30 + "a" + ")+" * 30, "too large"),
        (r"[\w-]{2000}(?V1)", "too large"),  # a set that ignores case has a branch for each letter such as ß
        ("(?R)", "calls itself"),
        ("(a|(?1)b)", "calls itself"),
        ("(?P<x>(?&y))(?P<y>(?P>x))", "calls itself"),
        ("(" * 2000 + ")" * 2000, "not a regular expression"),
    ],
    ids=lambda value: value[:20],
)
def test_costly_pattern_is_refused_with_its_line(save, pattern, cause):
    with pytest.raises(PyramidError, match=f"p.csv, line 3: .*{cause}"):
        read_patterns(save("p.csv", f"pattern,label\na,A\n{pattern},A\n"))


@pytest.mark.parametrize("flags", ["(?fi)", "(?fiu)", "(?V1)"])
def test_sets_that_fold_case_are_counted_without_being_built(save, flags):
    path = save("p.csv", f"pattern,label\n{flags}" + r"[\w-]" * 1000 + ",A\n")
    tracemalloc.start()
    try:
        with pytest.raises(PyramidError, match="too large"):
            read_patterns(path)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_ordinary_repeats_are_not_too_large(save):
    pattern = r"(?:\p{Lu}{40}\d{40}-){40}x{40}y{40}.{0,1000000}\(?R\)[(?R)]"
    assert read_patterns(save("p.tsv", f"pattern\tlabel\n{pattern}\tA\n")) == [(pattern, "A")]
