"""Relations and attributes, from documents to a model folder and back."""

import json
import random
from dataclasses import replace

import pytest
import torch

from benchmarks.corpora import joined
from pyramid_ner.model import constants
from pyramid_ner.model.presets import load_preset
from pyramid_ner.model.runtime.stretches import stretches
from pyramid_ner.model.runtime.tagger import Tagger
from pyramid_ner.model.runtime.windows import encode_texts
from pyramid_ner.model.text import Attribute, Document, Relation, describe_left_out, evaluate_documents
from pyramid_ner.model.training import WarmStart, train
from tests import clinic

UNSEEN = clinic.documents(25, seed=1)


@pytest.fixture(scope="module")
def quick(preset):
    return preset.model_copy(update={"steps": 100})


@pytest.fixture(scope="module")
def model(quick):
    return train(clinic.documents(), quick, device="cpu").tagger


def scores(tagger, documents):
    return evaluate_documents(documents, tagger.annotate(each.text for each in documents))


def of_gold_spans(tagger, documents):
    found = tagger.details([each.text for each in documents], [each.spans for each in documents])
    return [
        each.with_details(d for d in details if d.score > 0.5) for each, details in zip(documents, found, strict=True)
    ]


def test_labels_directions_and_attributes_are_learned(model):
    result = scores(model, UNSEEN)
    assert result.relations.gold == 20 and result.relations.f1 > 0.95 and result.attributes.f1 > 0.95
    assert list(result.as_dict()["relations"]["labels"]) == ["relation: causes", "relation: treats"]


def test_details_leave_the_pyramid_as_it_would_be_without_them(model, quick, tmp_path):
    plain = train([each.with_details(()) for each in clinic.documents()], quick, device="cpu").tagger
    assert all(map(torch.equal, plain.network.state_dict().values(), model.network.state_dict().values()))
    plain.save(tmp_path / "plain")
    fields = json.loads((tmp_path / "plain/model.json").read_text())
    assert plain.describer is None and "details" not in fields
    assert plain.annotate([UNSEEN[0].text]) == [Document(UNSEEN[0].text, UNSEEN[0].spans)]


def test_saved_model_gives_the_same_and_a_batch_equals_its_items(model, tmp_path):
    model.save(tmp_path / "model")
    loaded, texts = Tagger.load(tmp_path / "model", "cpu"), ["", "Nothing.", *(each.text for each in UNSEEN)]
    assert [loaded.annotate([text])[0] for text in texts] == model.annotate(texts)


def test_renamed_labels_keep_their_details(model):
    (found,) = model.renamed({"Drug": "Medicine", "Effect": "Effect"}.get).annotate(["Rome gave rose."])
    assert [(each.head.label, each.label, each.tail.label) for each in found.relations] == [
        ("Medicine", "causes", "Effect")
    ]
    assert model.renamed({"Effect": "Effect"}.get).annotate(["Rome gave rose."])[0].relations == ()


def test_nested_spans_several_values_and_relations_across_segments_are_learned(quick):
    filler = " today" * 30  # more than a segment
    lines = [f"{{E {{D {drug}}} rose}} today. | 2 causes 1, 1 how=fast, 1 how=mild" for drug in clinic.DRUGS]
    lines += [f"{{D {drug}}}{filler} {{E rained}}. | 2 treats 1, 2 how=mild" for drug in clinic.DRUGS]
    documents = [*map(clinic.read, lines)]
    assert of_gold_spans(train(documents, quick, device="cpu").tagger, documents) == documents


def test_pairs_grow_in_line_with_the_text_and_relations_beyond_them_are_counted(model, quick):
    def pairs(copies):
        document = joined(UNSEEN * copies)
        (text,) = encode_texts([document.text], model.encoders, model.preset, None)
        return sum(len(each.pairs) for each in stretches(text, document.spans, lambda *_: True)), len(document.spans)

    assert all(count <= constants.RELATION_SPANS * spans for count, spans in map(pairs, (1, 8)))
    long = joined(UNSEEN)
    far = long.with_details([Relation(long.spans[0], long.spans[at], "causes") for at in (1, -1)])
    left_out = train([far], quick.model_copy(update={"steps": 1, "min_epochs": 1}), device="cpu").left_out
    (warning,) = describe_left_out(left_out)
    assert warning.startswith("1 relation left out: its spans are over 16 spans apart")


def test_long_texts_teach_relations_from_a_sample_of_their_pairs(quick):
    def as_one(sentences):
        whole, details = joined(sentences), []
        spans = iter(whole.spans)
        for each in sentences:
            moved = dict(zip(each.spans, spans, strict=False))
            details += [relation.on(*map(moved.get, relation.spans)) for relation in each.relations]
        return whole.with_details(details)

    taught, unseen = clinic.documents(60), [as_one(UNSEEN[::-1])]
    random.Random(0).shuffle(taught)
    tagger = train([as_one(taught[at : at + 6]) for at in range(0, 60, 6)], quick, device="cpu").tagger
    assert evaluate_documents(unseen, of_gold_spans(tagger, unseen)).relations.f1 > 0.9


def test_warm_start_learns_a_new_kind_although_older_texts_were_not_asked_for_it(model):
    def with_route(each):
        drugs = (span for span in each.spans if span.label == "Drug")
        return each.with_details([*each.details, *(Attribute(span, "route", "oral") for span in drugs)])

    old = [replace(each, unasked=frozenset({"attribute: route = oral"})) for each in clinic.documents()]
    new = [*map(with_route, clinic.documents(10, seed=2))]
    continued = train([*new, *old], model.preset, start=WarmStart(model, len(new)), device="cpu").tagger
    result = scores(continued, [*map(with_route, UNSEEN)])
    assert result.relations.f1 > 0.95 and result.attributes.f1 > 0.95


def test_cue_word_is_learned_from_fifty_examples_for_entities_never_seen():
    """With the default encoder. Half of the sentences have two findings, and the cue is about one of them."""
    frames = [
        "The patient has {E %s}.",
        "She reports {E %s} since Monday.",
        "There is no {E %s}. | 1 polarity=negated",
        "He denies {E %s} at night. | 1 polarity=negated",
        "On examination {E %s} was absent. | 1 polarity=negated",
        "We found {E %s} but no {E %s}. | 2 polarity=negated",
        "She denies {E %s} but has {E %s}. | 1 polarity=negated",
        "He has {E %s} and {E %s}.",
        "Today {E %s} was absent and {E %s} was marked. | 1 polarity=negated",
        "Both {E %s} and {E %s} were noted.",
    ]
    rng = random.Random(0)

    def invented(findings):
        return [clinic.read(each % tuple(rng.sample(findings.split(","), each.count("%s")))) for each in frames * 5]

    taught = invented("fever,cough,nausea,chest pain,rash,headache,swelling,back pain,fatigue,wheezing")
    unseen = invented("vertigo,jaundice,blurred vision,insomnia,tremor,sore throat,bruising,palpitations")
    tagger = train(taught, load_preset("default").model_copy(update={"steps": 60}), device="cpu").tagger
    assert evaluate_documents(unseen, of_gold_spans(tagger, unseen)).attributes.f1 > 0.95
