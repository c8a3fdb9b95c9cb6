import random
from dataclasses import replace

import pytest

from demo.project import unmark
from pyramid_ner.cli.file_commands import read_documents
from pyramid_ner.model import constants
from pyramid_ner.model.learning import noise
from pyramid_ner.model.learning.documents import is_held_out
from tests import corpus
from tests.corpus import for_training
from tests.needs import shared


def looks_random(documents, learned=()):
    by_task = [replace(each, key=each.key.replace("/", "-")) for each in documents]
    return {task.replace("-", "/") for task in noise.random_work(by_task, {key.replace("/", "-") for key in learned})}


def test_random_run_is_left_out_and_the_careful_work_around_it_is_not():
    careful = corpus.many(300)
    documents = [*careful[:150], *corpus.with_random_labels(careful[150:200]), *careful[200:]]
    left_out = {int(key[2:]) for key in looks_random(for_training(documents))}
    assert len(left_out & set(range(150, 200))) >= 47 and len(left_out) <= 53


def test_one_annotator_clicking_at_random_is_found_among_others():
    careful = corpus.many(300)
    mixed = for_training(careful[:100], 2) + for_training(corpus.with_random_labels(careful[100:140]), 3)
    random.Random(0).shuffle(mixed)
    assert {key[0] for key in looks_random(for_training(careful[140:]) + mixed)} == {"3"}


def test_consistent_change_of_guidelines_is_learned():
    careful, swap = corpus.many(300), {"Place": "Event", "Organisation": "Facility"}
    changed = [
        replace(each, spans=tuple(replace(s, label=swap[s.label]) for s in each.spans)) for each in careful[200:]
    ]
    assert looks_random(for_training(careful[:200] + changed)) == set()


@pytest.mark.parametrize("name", ["genia-raw", "scierc", "litbank"])
def test_real_annotators_are_not_taken_for_random(name):
    assert looks_random(for_training(read_documents([shared(f"corpora/{name}/train.jsonl")])[:1800])) == set()


@pytest.mark.parametrize("mark", ["%s", "{O %s}"], ids=["deleted", "relabelled"])
def test_steady_correction_of_known_phrases_is_learned(mark):
    names = [f"Town{letter}" for letter in "abcdefgh"]
    before = [unmark(f"We saw {{P {name}}}.") for name in names] * 3
    assert looks_random(for_training(before + [unmark(f"We saw {mark % name}.") for name in names])) == set()


def test_ground_truth_is_never_left_out():
    truths = [
        replace(each, ground_truth=True) for each in for_training(corpus.with_random_labels(corpus.many(50, 1)), 2)
    ]
    assert looks_random(for_training(corpus.many(100)) + truths) == set()


@pytest.mark.parametrize("random_ones", [40, 200])
def test_large_project_is_not_read_whole_and_an_old_random_run_stays_out(monkeypatch, random_ones):
    careful, read, tokenized = corpus.many(3000), set(), noise.tokenized
    monkeypatch.setattr(constants, "CHECKED_WORDS", 2000)
    monkeypatch.setattr(noise, "tokenized", lambda document: read.add(document) or tokenized(document))
    bad, good = for_training(corpus.with_random_labels(careful[:random_ones]), 2), for_training(careful[random_ones:])
    left_out = looks_random(bad + good, {each.key for each in good if not is_held_out(each.text)})
    taught = {each.key for each in bad if not is_held_out(each.text)}
    assert len(left_out & taught) >= 0.9 * len(taught) and len(left_out) <= random_ones + 3
    assert len(read) < len(careful) / 2
