"""The built-in presets on their real encoders, which are downloaded. Only the size of the run is cut."""

import pytest

from demo.project import unmark
from pyramid_ner.model.presets import load_preset
from pyramid_ner.model.training import train
from tests.corpus import phrases

pytestmark = pytest.mark.slow

LANGUAGES = {
    "Russian": ("{O Университет города {P %s}} открыл новую лабораторию.", "Казань Омск Тверь Самара Пермь Томск"),
    "German": ("Die {O Universität {P %s}} eröffnet ein neues Labor.", "Köln Zürich Graz Bonn Jena München"),
    "Chinese": ("我昨天参观了{O {P %s}大学}的图书馆。", "北京 南京 武汉 厦门 兰州 上海"),
}


def test_multilingual_finds_unseen_nested_names_in_three_scripts():
    documents = [[unmark(line % city) for city in cities.split()] for line, cities in LANGUAGES.values()]
    preset = load_preset("multilingual").model_copy(update={"steps": 95})
    tagger = train([document for language in documents for document in language[:-1]], preset).tagger
    for *_, unseen in documents:
        assert phrases(unseen.text, tagger.predict([unseen.text])[0]) == phrases(unseen.text, unseen.spans)


@pytest.mark.parametrize("name", ["fast", "pyramid-basic", "pyramid-full", "adjacent-attention"])
@pytest.mark.long
def test_preset_learns_a_nested_span_with_its_own_recipe(name):
    document = unmark("The {O Bank of {P Rome}} opened.")
    # Pyramid-Basic needs most of its 500 steps for the longer span. Six tokens fill only six layers.
    cut = {"steps": 130} if name == "fast" else {"depth": 6}
    tagger = train([document], load_preset(name).model_copy(update=cut)).tagger
    assert tagger.predict([document.text]) == [list(document.spans)]
