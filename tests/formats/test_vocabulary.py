import pytest

from pyramid_ner.formats import vocabulary
from pyramid_ner.formats.vocabulary import is_vocabulary, read_vocabulary
from pyramid_ner.model.errors import PyramidError
from pyramid_ner.model.linking.vocabulary import Concept

CONCEPTS = [Concept("X1", "Ménière, late", ("MD", "vertigo"), ("7", "8")), Concept("X2", "Stroke")]
OBO = r"""format-version: 1.2

[Term]
id: X1 ! a remark
name: Ménière\, late {source="a book"}
def: "name: not this" []
synonym: "MD" EXACT ABBREVIATION [PMID:1]
exact_synonym: "vertigo" []
alt_id: 7
alt_id: 8

[Term]
id: X0
name: Dropsy
is_obsolete: true

[Typedef]
id: part_of
name: part of

[Term]
id: X2
name: Stroke
"""


@pytest.mark.parametrize(
    "content",
    [
        "id\tname\tsynonyms\talt_ids\nX1\tMénière, late\tMD|vertigo\t7|8\nX2\tStroke\n",
        'ID, Name, Synonyms, Alt IDs\rX1, "Ménière, late", MD | vertigo|, 7|8\r\rID, Name\rX2, Stroke,,',
        "\ufeffOur terms;;;\r\n;;;\r\nName;Alt-ID;Synonym;Id\r\nMénière, late;7;MD;X1\r\nStroke;;;X2\r\n"
        "Ménière, late;8;vertigo;X1\r\n",
        "id\tname\tsynonyms\talt_ids\r\nX1\tMénière, late\tMD|vertigo\t7|8\r\nX2\tStroke\t\t\r\n".encode("utf-16"),
        "id;name;Synonym 1;Synonym 2;alt_id1;alt_id2\nX1;Ménière, late;MD;vertigo;7;8\nX2;Stroke\n",
        "id;name;aliases;Synonym(s);Alt ID(s)\nX1;Ménière, late;MD;vertigo;7|8\nX2;Stroke\n",
        'id,name,synonyms,alt_ids\nX1,"Ménière, late","[\'MD\', \'vertigo\']","[7, 8]"\nX2,Stroke,[],[]\n',
        "id\tname\tsynonyms\talt_ids\nX1\tMénière, late\t[\"MD\", \"vertigo\"]\t['7' '8']\nX2\tStroke\n",
        OBO,
        OBO.replace("\n", "\r\n").encode("utf-16"),
    ],
)
def test_vocabulary_is_read_however_it_was_saved(save, content):
    path = save("terms.txt", content)
    assert is_vocabulary(path)
    assert read_vocabulary(path) == CONCEPTS


def test_medcats_rows_add_synonyms_and_mark_the_name(save):
    path = save("cdb.csv", "cui,name,name_status,type\nC1,MI|infarct,A,T\nC2,Stroke,A,T\nC1,Heart attack,P,T\n")
    assert is_vocabulary(path)
    assert read_vocabulary(path) == [Concept("C1", "Heart attack", ("MI", "infarct")), Concept("C2", "Stroke")]


@pytest.mark.parametrize(
    "content",
    [
        "ID;Category;Name\n1;Place;Oslo\n",
        "id,name,label,synonyms\n1,Oslo,Place,Christiania\n",
        "id,name,text\n1,a,Hello\n",
        '{"id": 1, "name": 2}',
        "",
        b"\xff\0\1",
    ],
)
def test_glossary_or_corpus_is_no_vocabulary(save, content):
    assert not is_vocabulary(save("file.csv", content))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("code,term\n1,Stroke\n", "line 1: no header names an `id` and a `name` column"),
        ("id,name\n1,Stroke\n,Gout\n", "line 3: the id is empty"),
        ("id,name\n1,\n", "line 2: the name is empty"),
        ("id,name\n1,Stroke, acute\n", "line 2: 3 cells under 2 columns"),
        ("id,name,Name\n1,a,b\n", "two columns are named 'name'"),
        ("id,name\n1.23457E+14,Gout\n1.23457E+14,Stroke\n", "line 2: a spreadsheet has rounded the id"),
        ("id,name\n", "it has no concepts"),
        ("[Term]\nname: Gout\n", "the term 'Gout' has no id"),
        ("id,name\n1,Ménière\n".encode("cp1252"), "line 2: not UTF-8"),
    ],
)
def test_faulty_vocabulary_is_refused_with_the_cause(save, content, cause):
    with pytest.raises(PyramidError, match=cause):
        read_vocabulary(save("terms.csv", content))


def test_reading_stops_at_the_first_name_past_the_limit(save, monkeypatch):
    monkeypatch.setattr(vocabulary, "MAX_NAMES", 3)
    assert len(read_vocabulary(save("full.csv", "id,name,synonyms\n1,a,b\n1,a,c\n"))) == 1
    with pytest.raises(PyramidError, match="more than a million names"):
        read_vocabulary(save("over.csv", "id,name,synonyms\n1,a,b|c\n2,d,\n,,never read\n"))


@pytest.mark.parametrize(
    ("cell", "synonyms"),
    [
        ("""["Crohn's, late", 'a|b', '', 'M\\u00e9']""", ("Crohn's, late", "a|b", "Mé")),
        ("[3H]thymidine|[Na+]", ("[3H]thymidine", "[Na+]")),
        ("t(9;22); late", ("t(9;22); late",)),
    ],
)
def test_list_of_synonyms_is_split_only_between_its_items(save, cell, synonyms):
    assert read_vocabulary(save("a.tsv", f"id\tname\tsynonyms\nX1\tA\t{cell}\n"))[0].synonyms == synonyms


def test_broken_list_of_synonyms_is_refused(save):
    with pytest.raises(PyramidError, match="line 2: the list in column 'synonyms' is not valid"):
        read_vocabulary(save("a.tsv", "id\tname\tsynonyms\nX1\tA\t['\\x']\n"))
