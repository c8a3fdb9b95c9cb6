from pathlib import Path

import pytest

from pyramid_ner import formats
from pyramid_ner.formats import files
from pyramid_ner.formats.entries import Report
from pyramid_ner.model import PyramidError
from tests.formats.test_other_tools_details import facts
from tests.formats.test_other_tools_files import remarks

XML = """<?xml version="1.0" encoding="UTF-8"?><!DOCTYPE collection SYSTEM "BioC.dtd">
<collection><source/><document><id>5</id>
<passage><offset>0</offset><text>R&amp;D on Tolvin</text>
 <annotation id="a"><infon key="type">Drug</infon><infon key="MESH">C1</infon>
  <location offset="7" length="6"/><text>Tolvin</text></annotation></passage>
<passage><offset>9000000000</offset><sentence><offset>9000000000</offset><text>It ends gout.</text>
 <annotation id="b"><infon key="type">Ill</infon><infon key="identifier">D2</infon>
  <location offset="9000000008" length="4"/><text>gout</text></annotation></sentence></passage>
<relation><infon key="type">treats</infon><node refid="b" role="Arg2"/><node refid="a" role="Arg1"/></relation>
</document></collection>"""
READ = [("R&D on Tolvin It ends gout.", [("Tolvin", "Drug"), ("gout", "Ill")])]
FACTS = {("Tolvin", "C1"), ("gout", "D2"), ("Tolvin", "treats", "gout")}


def annotation(id_, words, *offsets, **infons):
    locations = [{"offset": each, "length": len(words)} for each in offsets]
    return {"id": id_, "text": words, "infons": infons, "locations": locations}


def relation(*ids):
    return {"infons": {"type": "treats"}, "nodes": [{"refid": each, "role": ""} for each in ids]}


TOLVIN, GOUT = annotation(0, "Tolvin", 7, type="Drug", identifier="C1"), annotation(1, "gout", 22, type="Ill", cui="D2")
TITLE, BODY = {"offset": 0, "text": "R&D on Tolvin"}, {"offset": 14, "text": "It ends gout."}
DOCUMENT = {
    "id": 5,
    "passages": [TITLE | {"annotations": [TOLVIN]}, BODY | {"annotations": [GOUT]}],
    "relations": [relation("0", "1")],
}


@pytest.mark.parametrize(
    "content",
    [
        XML,
        XML.replace("9000000008", "8"),
        DOCUMENT,
        [{"source": "", "documents": [DOCUMENT]}],
        {"PubTator3": [DOCUMENT]},
        DOCUMENT | {"passages": [TITLE, BODY], "annotations": [TOLVIN, GOUT]},
    ],
)
def test_document_is_one_text_with_its_concepts_and_relations(save, read, report, content):
    assert read(path := save("a", content)) == READ and not report.warnings
    assert facts(*formats.read(path)) == FACTS


def test_ids_may_start_again_in_each_passage(save):
    def passage(offset, one, other):
        marks = [annotation(0, one, offset, type="X"), annotation(1, other, offset + 2, type="X")]
        return {"offset": offset, "text": f"{one} {other}", "annotations": marks, "relations": [relation(0, 1)]}

    (document,) = formats.read(save("a.json", {"passages": [passage(0, "a", "b"), passage(4, "c", "d")]}))
    assert facts(document) == {("a", "treats", "b"), ("c", "treats", "d")}


def test_what_is_not_read_is_counted(save, read, report):
    others = [annotation(2, "R", 0, 2, type="X"), annotation(3, "", type="Topic", by="Bo")]
    document = DOCUMENT | {"annotations": others, "relations": [relation(), relation(0, 2)]}
    assert read(save("a.json", document)) == READ
    assert remarks(report) == [
        "1 file read without its annotations' infons 'by'",
        "1 span left out: discontinuous",
        "1 annotation left out: without a place or a label",
        "1 relation left out: not between two annotations",
        "1 relation left out: not on spans that were read",
    ]


def test_labels_under_another_infon_need_the_flag(save, read):
    path = save("a.xml", XML.replace('"type"', '"class"'))
    with pytest.raises(PyramidError, match=r"no annotation has the infon 'type'.*The infons are: MESH, class"):
        read(path)
    assert read(path, columns="text,class") == READ


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (XML[:-20], r"not valid XML \(.*line 10"),
        (XML.replace('offset="7"', 'offset="0"'), "item 1: span 0-6 is 'R&D on', not 'Tolvin'"),
        (XML.replace('offset="7"', 'offset="x"'), "item 1: passages.0.annotations.0.locations.0.offset"),
        (XML.replace('SYSTEM "BioC.dtd"', '[<!ENTITY a "b">]'), "its DOCTYPE defines entities"),
    ],
)
def test_fault_is_named(save, read, content, cause):
    with pytest.raises(PyramidError, match=cause):
        read(save("a.xml", content))


def test_file_without_annotations_gives_texts_to_tag(save):
    (entry,) = files.read([save("a.json", {"id": 5, "passages": [TITLE, BODY]})], Report())
    assert entry.unlabelled and entry.record == {"id": "5", "text": READ[0][0]}


def test_folder_stands_for_no_other_xml(save, read, report):
    save("in/a.xml", XML), save("in/b.xml", "<notes/>"), save("in/c.xml", b"\xe9")
    assert read(Path("in")) == READ
    assert remarks(report) == ["2 files left out: read only if named"]
