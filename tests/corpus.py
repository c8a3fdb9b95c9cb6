"""A toy corpus that a tiny encoder can learn in a second or two."""

import itertools
import json
import random
from dataclasses import replace

from benchmarks.spoiling import spoil
from demo.project import unmark
from pyramid_ner.model.learning.documents import TrainingDocument

PLACES = ["Paris", "Rome", "Oslo", "Lima", "New York"]
_TEMPLATES = [
    "The {O Bank of {P %s}} opened today.",
    "We flew to {P %s} last week.",
    "Prices rose, said the {O {P %s} Council}.",
    "It rained in {P %s} and the {O Museum} closed.",
]
FILLER = "Nothing else happened that day."


def documents():
    """Twenty sentences with entities, alone and several in a row, and one without."""
    lines = [template % place for place, template in itertools.product(PLACES, _TEMPLATES)]
    rng = random.Random(0)
    rows = [" ".join(rng.sample(lines + [FILLER] * 15, 6)) for _ in range(10)]
    return [unmark(line) for line in [*lines, FILLER, *rows]]


def phrases(text, spans):
    return {(text[span.start : span.end], span.label) for span in spans}


def write_jsonl(path, documents):
    lines = [
        {"text": each.text, "spans": [{"start": s.start, "end": s.end, "label": s.label} for s in each.spans]}
        for each in documents
    ]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def many(count, seed=0):
    """Any number of different texts, of two sentences each, with twenty places."""
    rng = random.Random(seed)
    places = [*PLACES, *(f"{start}{end}" for start in ("Bel", "Cor", "Dun", "Fal", "Mar") for end in ("by", "a", "o"))]
    lines = (" ".join(rng.choice(_TEMPLATES) % rng.choice(places) for _ in range(2)) for _ in itertools.count())
    texts = {}
    while len(texts) < count:
        texts[next(lines)] = None
    return [unmark(line) for line in texts]


def for_training(documents, annotator=1):
    return [
        TrainingDocument(**vars(each), key=f"{annotator}/{number}", annotator=annotator)
        for number, each in enumerate(documents)
    ]


def team(count, seed=0):
    """Texts for annotators 1, 2 and 3, of whom 3 does half and spoils 40% of the spans: (annotator, right, given)."""
    rng, labels = random.Random(seed), ["Place", "Organisation", "Facility"]
    work = zip(itertools.cycle([1, 3, 2, 3]), many(count, seed), strict=False)
    return [(who, each, spoil(each, 0.4 * (who == 3), labels, rng)) for who, each in work]


def with_random_labels(documents):
    rng, labels = random.Random(0), ["Place", "Organisation", "Facility", "Event"]
    return [replace(each, spans=tuple(replace(s, label=rng.choice(labels)) for s in each.spans)) for each in documents]
