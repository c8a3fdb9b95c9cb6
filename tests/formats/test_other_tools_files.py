"""Prodigy, doccano, PubTator, WebAnno, Hugging Face and spaCy."""

import sys
from pathlib import Path

import pytest

from pyramid_ner.formats import files
from pyramid_ner.formats.entries import Report
from pyramid_ner.model import PyramidError

TEXT = "Ada left Oslo."
ADA = [(TEXT, [("Ada", "PER")])]
SPAN = {"start": 0, "end": 3, "label": "PER"}
NAMES = ["O", "B-PER", "I-PER", "B-LOC"]
TOKENS = {"tokens": ["Ada", "Berg", "left"]}
ADA_BERG = [("Ada Berg left", [("Ada Berg", "PER")])]


def remarks(report):
    return [each.rsplit(" (", 1)[0] for each in report.warnings]


def test_only_what_prodigy_accepted_is_labelled(save, read, report):
    rows = [
        {"text": "Nothing", "answer": "accept"},
        {"text": TEXT, "spans": [SPAN, SPAN | {"label": "X", "answer": "reject"}], "answer": "accept"},
        {"text": TEXT, "spans": [SPAN], "answer": "reject"},
        {"text": TEXT, "answer": "ignore"},
    ]
    assert read(save("a.jsonl", rows)) == [("Nothing", []), *ADA]
    assert remarks(report) == [
        "1 span left out: its answer is `reject`",
        "1 text left out: its answer is `reject`",
        "1 text left out: its answer is `ignore`",
    ]


@pytest.mark.parametrize(
    "content",
    [
        {"text": TEXT, "label": [[0, 3, "PER"]], "Comments": []},
        {"data": TEXT, "label": [[0, 3, "PER"]]},
        {"text": TEXT, "labels": [[0.0, 3.0, "PER"]]},
        {"text": TEXT, "spans": [[0, 3, "PER"]]},
        {"text": TEXT, "spans": [SPAN | {"start": "0", "end": 3.0}]},
        {"text": TEXT, "entities": [{"id": 4, "label": "PER", "start_offset": 0, "end_offset": 3}], "relations": []},
        {"text": TEXT, "ents": [SPAN], "tokens": [{"id": 0, "start": 0, "end": 3, "tag": "NNP"}]},
        {"text": TEXT, "found": [{"start": 0, "end": 3, "entity_group": "PER", "word": "Ada"}]},
        [[TEXT, {"entities": [[0, 3, "PER"]]}]],
        f"text,label\n{TEXT},\"[(0, 3, 'PER')]\"",
    ],
)
def test_character_offsets_are_read_under_other_tools_names(save, read, report, content):
    assert read(save("a.csv" if isinstance(content, str) else "a.json", content)) == ADA
    assert report.warnings == []


def test_doccano_text_without_entities_may_come_first(save, read):
    rows = [{"text": "No", "label": []}, {"text": TEXT, "label": [[0, 3, "PER"]]}]
    assert read(save("a.jsonl", rows)) == [("No", []), *ADA]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": TEXT, "annotations": [{"label": 2, "start_offset": 0, "end_offset": 3}]}, "label 2 is not a name"),
        ({"text": TEXT, "label": {"PER": {"Ada": [[0, 2]]}}}, "'label' seems to hold labels"),
        ({"text": TEXT, "marks": [{"type": "PER", "offsets": [0, 3]}]}, "'marks' seems to hold labels"),
        ({"text": TEXT, "tags": "O|B-PER|O"}, "'tags' seems to hold labels"),
        ({"text": TEXT, "label": "news"}, "1 text with 'label', which marks no spans"),
        ({"text": TEXT, "label": [[0, 30, "PER"]]}, "span 0-30 ends past the text"),
        ({"body": TEXT, "spans": [SPAN]}, "give --text-field one of body, spans"),
        ({"text": TEXT, "spans": [], "label": [[0, 3, "PER"]]}, "'label' seems to hold labels"),
        (TOKENS | {"ner": [[0, 1, "PER"]]}, "'ner' seems to hold labels"),
        ({"sentences": [["Ada"]], "ners": [[[0, 0, "PER"]]]}, "'ners' seems to hold labels"),
        (TOKENS | {"text": "Ada Berg left", "entities": [SPAN | {"end": 2}]}, "seem to count tokens"),
        (TOKENS | {"ner_tags": [1, 2, 0]}, "`ner_tags` are numbers, and nothing gives their names"),
        (TOKENS | {"ner_tags": ["B-PER", "O"]}, "`ner_tags` does not have a tag for each of the 3 tokens"),
        (TOKENS | {"ner_tags": ["B-PER", "PER", "O"]}, "'PER' is not a BIO"),
    ],
)
def test_labels_that_cannot_be_used_are_named(save, read, record, message):
    with pytest.raises(PyramidError, match=message):
        read(save("a.json", record))


@pytest.mark.parametrize("separator", ["\t", " ", ",", ";"])
@pytest.mark.parametrize("padding", ["", " "])
def test_pubtator_article_is_one_text(save, read, report, separator, padding):
    lines = ["7|t|Red fever.", "7|a|It | spreads", "7\t0\t9\tRed fever\tDisease\tD1", "7\t16\t23\tspreads\tVerb"]
    lines += ["7\tCID\tD1\tD2", "", "8|t|Nothing", "8|a|"]
    content = "".join(line.replace("\t", separator) + padding + "\n" for line in lines)
    found = [("Red fever. It | spreads", [("Red fever", "Disease"), ("spreads", "Verb")]), ("Nothing", [])]
    assert read(save("a.txt", content)) == found
    assert remarks(report) == ["1 relation left out: PubTator's are between concepts, not spans"]


WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value
#T_RL=custom.Link|label|BT_de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity

#Text=😀 Oslo Bank-owned
1-1\t0-2\t😀\tX\t_\t_\t_\t_\t
1-2\t3-7\tOslo\tN\t*[1]|Q5\tBIG\\_ORG[1]|LOC\t_\t_\t
1-3\t8-18\tBank-owned\tN\t_\t_\t_\t_\t
1-3.1\t8-12\tBank\t_\t*[1]\tBIG\\_ORG[1]\t_\t_\t

#Text=St.
2-1\t19-22\tSt.\tN\t*[2]\tLOC[2]\t_\t_\t

#Text=Olav rose
3-1\t23-27\tOlav\tN\t*[2]\tLOC[2]\t_\t_\t
3-2\t28-32\trose\tV\t*\t*\t_\t_\t
"""


@pytest.mark.parametrize("separator", ["\t", ",", ";", " "])
def test_webanno_gives_stacked_spans_parts_of_tokens_and_spans_across_sentences(save, read, report, separator):
    assert read(save("a.tsv", WEBANNO.replace("\t", separator))) == [
        ("😀 Oslo Bank-owned", [("Oslo", "LOC"), ("Oslo Bank", "BIG_ORG")]),
        ("St.\nOlav rose", [("St.\nOlav", "LOC")]),
    ]
    assert remarks(report) == [
        "1 layer left out: POS does not mark entities",
        "1 token read without a span that has no label",
    ]


def test_webanno_layer_with_two_likely_features_needs_the_flag(save, read):
    path = save("a.tsv", "#FORMAT=WebAnno TSV 3.2\n#T_SP=my.Span|coarse|fine\n#Text=Ada\n1-1\t0-3\tAda\tPER\tPOET")
    with pytest.raises(PyramidError, match=r"column 4 \(coarse\) or 5 \(fine\); name them as in --columns 3,4"):
        read(path)
    assert read(path, columns="3,fine") == [("Ada", [("Ada", "POET")])]


@pytest.mark.parametrize(
    "content",
    [
        TOKENS | {"pos_tags": [4, 4, 9], "ner_tags": ["B-PER", "I-PER", "O"], "spans": ["PER: Ada Berg"]},
        {"words": TOKENS["tokens"], "ner": ["B-PER", "L-PER", "O"]},
        TOKENS | {"gold": [["B-PER"], ["I-PER"], []]},
        {"sentence": "Ada Berg left", "tags": ["B-PER", "I-PER", "O"]},
        "text,labels\nAda Berg left,B-PER I-PER O",
        "No,Sentence,Tag\n1,Ada Berg left,\"['B-PER', 'I-PER', 'O']\"",
        "tokens,ner_tags\n['Ada' 'Berg' 'left'],\"['B-PER', 'I-PER', 'O']\"",
    ],
)
def test_tokens_with_tags_are_read(save, read, content):
    assert read(save("a.csv" if isinstance(content, str) else "a.json", content)) == ADA_BERG


def test_each_list_of_tags_is_a_level_and_a_text_keeps_its_spacing(save, read):
    tags = {"ner_tags": ["B-PER", "O", "O", "O"], "ner_tags_2": ["O", "O", "B-LOC", "O"]}
    path = save("a.json", {"text": TEXT, "tokens": ["Ada", "left", "Oslo", "."]} | tags)
    assert read(path) == [(TEXT, [("Ada", "PER"), ("Oslo", "LOC")])]
    assert read(path, columns="tokens,ner_tags") == ADA


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("dataset_info.json", {"features": {"tags": {"feature": {"names": NAMES}}}}),
        ("label.json", {name: number for number, name in enumerate(NAMES)}),
    ],
)
def test_numbered_tags_get_their_names_from_a_file_beside_them(save, read, name, content):
    save(f"in/{name}", content)
    assert read(save("in/a.json", TOKENS | {"tags": [1, 2, 0]})) == read(Path("in")) == ADA_BERG


def test_data_set_is_read_as_its_library_saves_it(save, read, report):
    datasets = pytest.importorskip("datasets")
    rows = datasets.Dataset.from_list([TOKENS | {"ner_tags": [1, 2, 0], "chunk_tags": [1, 1, 0]}])
    rows = rows.cast_column("ner_tags", datasets.Sequence(datasets.ClassLabel(names=NAMES)))
    rows = rows.cast_column("chunk_tags", datasets.Sequence(datasets.ClassLabel(names=["O", "B-NP"])))
    rows.to_parquet("rows")
    datasets.DatasetDict(train=rows, test=rows).save_to_disk("saved")
    assert read(Path("rows")) == read(Path("saved/train")) == ADA_BERG
    report.wants_split = "train"
    assert read(Path("saved")) == ADA_BERG
    assert "1 folder left out: not of the split `train` (saved/test)" in report.warnings

    span = {"start": datasets.Value("int32"), "end": datasets.Value("int32")}
    span["label"] = datasets.ClassLabel(names=["LOC", "PER"])
    features = datasets.Features(text=datasets.Value("string"), spans=datasets.Sequence(span))
    spans = {"start": [0], "end": [3], "label": [1]}
    datasets.Dataset.from_list([{"text": TEXT, "spans": spans}], features).to_parquet("spans.parquet")
    assert read(Path("spans.parquet")) == ADA
    with pytest.raises(PyramidError, match=r"cut\.parquet: not a Parquet or Arrow file"):
        read(save("cut.parquet", Path("rows").read_bytes()[:50]))


def test_spacy_file_gives_its_entities_and_span_groups(save, read, report):
    spacy = pytest.importorskip("spacy")
    vocab = spacy.vocab.Vocab()
    words, spaces = ["Ada", "left", "Oslo", "."], [True, True, False, False]
    flat, nested, bare = (spacy.tokens.Doc(vocab, words, spaces) for _ in range(3))
    flat.ents = [flat.char_span(0, 3, "PER")]
    nested.spans["sc"] = [nested.char_span(4, 13, "TRIP"), nested.char_span(9, 13, "LOC")]
    nested.spans["guesses"] = [nested.char_span(0, 3, "X")]
    content = spacy.tokens.DocBin(docs=[flat, nested, bare]).to_bytes()
    assert read(save("docs", content)) == [*ADA, (TEXT, [("left Oslo", "TRIP"), ("Oslo", "LOC")])]
    assert remarks(report) == [
        "1 span group left out: 'guesses'; --columns text,GROUP reads it",
        "1 text left out: no entities or span group",
    ]
    assert read(Path("docs"), columns="text,guesses") == [(TEXT, [("Ada", "X")])]
    bare.set_ents([bare.char_span(0, 3, "PER")], default="missing")
    with pytest.raises(PyramidError, match="some tokens are marked as unknown; --columns text,ents"):
        read(save("partly", spacy.tokens.DocBin(docs=[bare]).to_bytes()))
    assert read(Path("partly"), columns="text,ents") == ADA
    with pytest.raises(PyramidError, match=r"cut\.spacy: spaCy cannot read it"):
        read(save("cut.spacy", content[:40]))


@pytest.mark.parametrize(
    ("name", "module", "extra"), [("a.spacy", "spacy.tokens", "spacy"), ("a.parquet", *["datasets"] * 2)]
)
def test_missing_library_is_named_with_its_extra(save, read, monkeypatch, name, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(PyramidError, match=rf"with its extra, '\.\[{extra}\]'"):
        read(save(name, "x"))


@pytest.mark.parametrize(
    "others",
    [{"labels": [], "relations": ["x"]}, {"entities": [SPAN]}, {"tokens": ["ada", "left"], "tags": ["news", "no"]}],
)
def test_text_to_tag_keeps_keys_that_look_like_another_tools_labels(save, others):
    (entry,) = files.read([save("a.jsonl", row := {"text": TEXT} | others)], Report(wants_labels=False))
    assert entry.record == row


@pytest.mark.parametrize(
    "content",
    [
        {"text": TEXT, "spans": [SPAN | {"label": " PER\xa0"}]},
        {"text": TEXT, "label": [[0, 3, "PER "]]},
        {"text": TEXT, "label": [{"start": 0, "end": 3, "labels": [" PER"]}]},
        {"text": TEXT, "tokens": TEXT.split(), "ner_tags": ["B- PER ", " O", "O"]},
        {"tokens": TEXT.split(), "entities": [{"entity_type": " PER ", "span": [0, 1]}]},
        {"sentences": [TEXT.split()], "ner": [[[0, 0, " PER "]]]},
    ],
)
def test_spaces_around_a_label_are_no_part_of_it(save, read, content):
    assert read(save("a.json", content)) == ADA


def test_spans_under_two_keys_need_the_flag_unless_one_is_a_models(save, read, report):
    path = save("a.json", {"text": TEXT, "first": [[0, 3, "PER"]], "second": [[9, 13, "LOC"]]})
    with pytest.raises(PyramidError, match=r"both 'first' and 'second' hold spans.*--columns text,first"):
        read(path)
    assert read(path, columns="text,first") == ADA
    assert read(path, columns="text,first,second") == [(TEXT, [("Ada", "PER"), ("Oslo", "LOC")])]
    assert read(save("a.json", {"text": TEXT, "truth": [[0, 3, "PER"]], "predicted": [[9, 13, "LOC"]]})) == ADA
    assert remarks(report) == ["1 key left out: 'predicted', as the spans under 'truth' count"]


def test_text_in_which_prodigy_asked_about_one_span_is_not_labelled(save, read, report):
    row = {"text": TEXT, "spans": [SPAN], "answer": "accept"}
    assert read(save("a.json", [row | {"_view_id": "ner"}, row | {"_view_id": "ner_manual"}])) == ADA
    assert remarks(report) == ["1 text left out: Prodigy asked about one span only, so others may be unmarked"]


def test_pubtator_articles_with_one_id_are_both_read(save, read):
    content = f"7|t|{TEXT}\n7\t0\t3\tAda\tPER\n\n7|t|Oslo\n7\t0\t4\tOslo\tLOC"
    assert read(save("a.txt", content)) == [*ADA, ("Oslo", [("Oslo", "LOC")])]


@pytest.mark.parametrize("separator", ["\t", ",", " "])
def test_webanno_span_without_any_text_is_left_out(save, read, report, separator):
    lines = "#FORMAT=WebAnno TSV 3.3\n#T_SP=my.Span|value\n#Text=Ada\n1-1\t0-3\tAda\tPER\t\n1-1.1\t3-3\t\tLOC\t"
    assert read(save("a.tsv", lines.replace("\t", separator))) == [("Ada", [("Ada", "PER")])]
    assert remarks(report) == ["1 span left out: empty"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"text": "Ada Berg left", "words": TOKENS["tokens"], "ner": [[0, 1, "PER"]]}, "count tokens"),
        ({"text": "Ada left", "entities": [], "ner_tags": ["B-PER", "O"]}, "'ner_tags' seems to hold labels"),
        ("Ada_B-PER left_O", "labels inside its lines"),
        ("Ada/PERSON left/O Oslo/LOCATION", "labels inside its lines"),
        ("[PER Ada] left", "labels inside its lines"),
        ("<person>Ada</person> left", "labels inside its lines"),
        ("Ada left Oslo\nB-PER O B-LOC\n\nIt ran\nO O", "labels inside its lines"),
        ("T cells grow\nNN NNS VBP\n0,2 G#cell_type", "labels inside its lines"),
        ("start,end,type,text,id,annotator,lead_time\n0,3,PER,Ada left,1,1,1", "'end', which marks no spans"),
    ],
)
def test_labels_that_are_not_understood_are_named(save, read, content, cause):
    with pytest.raises(PyramidError, match=cause):
        read(save("a.txt", content))


def test_sentences_tags_may_stand_in_one_cell(save, read):
    assert read(save("a.csv", 'text,word_labels\nAda Berg left,"B-PER,I-PER,O"')) == ADA_BERG
    assert read(save("a.json", {"text": TEXT, "tags": "B-PER O O"})) == ADA


def test_bare_labels_count_before_phrase_chunks(save, read):
    assert read(save("a.conll", "Ada B-NP PER\nBerg I-NP PER\nleft B-VP O\n\n. O O")) == [*ADA_BERG, (".", [])]


def test_cell_that_looks_like_a_tag_passes_through(save):
    entries = files.read([save("a.csv", "text,label\nAda left,O\nBo ran,B-side\nCy sat,A")], Report(wants_labels=False))
    assert [entry.record["label"] for entry in entries] == ["O", "B-side", "A"]


def test_nested_entities_count_before_the_tags_beside_them(save, read):
    entities = [{"entity_type": "PER", "span": [0, end]} for end in (1, 2)]
    path = save("a.json", TOKENS | {"ner_tags": ["B-PER", "I-PER", "O"], "entities": entities})
    assert read(path) == [("Ada Berg left", [("Ada", "PER"), ("Ada Berg", "PER")])]


def test_word_that_looks_like_a_feature_is_a_word(save, read):
    assert read(save("a.conll", "Ada B-PER\nset O\nname=b-day O")) == [("Ada set name=b-day", [("Ada", "PER")])]
