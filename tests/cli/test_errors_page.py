import json

import html5lib
import pytest

from demo.project import unmark
from pyramid_ner.model import PyramidError
from pyramid_ner.model.text import Document, Span
from tests import corpus
from tests.commands import invoke

MARKUP = '<script>alert(1)</script><img src="x">'


def test_page_lists_each_error_by_kind_and_label_and_keeps_text_as_text(tagger, tmp_path):
    tagger.save(tmp_path / "model")
    lines = ["We flew to {E Rome} last week.", "We flew to Oslo last week.", "We flew {P to Lima} last week."]
    odd = [Document(f"{MARKUP} \0\ud800", (Span(0, 8, "<b>"),)), Document("IBM في وسط القاهرة", (Span(11, 18, "<b>"),))]
    file, path = corpus.write_jsonl(tmp_path / "a.jsonl", [*map(unmark, lines), *odd]), tmp_path / "errors.html"
    figures = json.loads(invoke("evaluate", tmp_path / "model", file, "--json", "--errors", path).stdout)

    page = html5lib.HTMLParser(strict=True, namespaceHTMLElements=False).parse(path.read_bytes())
    groups = {
        (section.get("id"), *(label.text for label in group.iter("bdi"))): [mark.text for mark in group.iter("mark")]
        for section in page.iter("section")
        for group in section.iter("details")
    }
    assert groups["wrong_label", "Event", "Place"] == ["Rome", "Rome"]
    assert groups["wrong_boundary", "Place"] == ["to Lima", "Lima"]
    assert groups["missed", "<b>"] == ["<script>", "القاهرة"] and "Oslo" in groups["spurious", "Place"]
    assert sum(map(len, groups.values())) == figures["gold"] + figures["predicted"] - 2 * figures["correct"]
    assert "".join(page.find(".//p[@dir='rtl']").itertext()) == odd[1].text
    assert MARKUP in "".join(page.itertext()) and f"{file}, line 3" in "".join(page.itertext())
    assert not {"script", "img", "link", "b"} & {each.tag for each in page.iter()}


@pytest.mark.parametrize(("name", "cause"), [("a.jsonl", "ends in .html"), ("no/a.html", "a folder that exists")])
def test_path_is_checked_before_the_model_is_opened(tmp_path, name, cause):
    file = corpus.write_jsonl(tmp_path / "a.jsonl", corpus.documents())
    with pytest.raises(PyramidError, match=cause):
        invoke("evaluate", tmp_path / "no model", file, "--errors", tmp_path / name)
