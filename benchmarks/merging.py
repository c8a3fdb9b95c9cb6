"""How right the merged labels of several annotators are: run the missing cells of the table, and print it."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from pyramid_ner.cli.file_commands import read_documents
from pyramid_ner.model.learning.documents import TrainingDocument
from pyramid_ner.model.learning.vote import Ballot, merge
from pyramid_ner.model.review.annotations import AnnotatedText, Annotation
from pyramid_ner.model.review.cross_validation import cross_validate
from pyramid_ner.model.review.run import among_people, conclude
from pyramid_ner.model.text import Document, Span, evaluate

from .learning import PRESET, Bench, Table, run_table
from .results import Result
from .spoiling import spoil

Work = list[dict[int, Document]]
"""For each text, each annotator's labels, in the order of submitting."""

TEAMS = "All crowd workers", "Two of them for each text", "Three equals"
SPOILED = 0.3  # of the spans, by each of the equals
TUNED_ON = 4  # every so many texts; the others are also scored apart


def _work(bench: Bench, team: str, truth: Sequence[Document]) -> Work:
    rng, by_id = random.Random(0), defaultdict[int, dict[int, Document]](dict)
    if team == "Three equals":
        labels = sorted({span.label for each in truth for span in each.spans})
        return [{who: spoil(each, SPOILED, labels, rng) for who in (1, 2, 3)} for each in truth]
    for row in map(json.loads, (bench.corpora / "conll-crowd/annotations.jsonl").read_text().splitlines()):
        by_id[row["id"]][row["annotator"]] = Document(row["text"], tuple(Span(**span) for span in row["spans"]))
    work = [by_id[number] for number in sorted(by_id)]
    return work if team == TEAMS[0] else [dict(rng.sample([*each.items()], min(2, len(each)))) for each in work]


def _majority(given: Mapping[int, Document]) -> list[Span]:
    """The last to submit breaks a tie."""
    counts, last = Counter(span for each in given.values() for span in set(each.spans)), [*given.values()][-1]
    return [span for span, count in counts.items() if 2 * count + (span in last.spans) > len(given)]


def _text(task: int, given: Mapping[int, Document]) -> AnnotatedText:
    ballots = [Ballot(str(who), each, who, who) for who, each in given.items()]
    merged = TrainingDocument(**vars(merge(ballots)), key=str(task))
    return AnnotatedText(task, merged, [Annotation(who, who, each) for who, each in given.items()], ballots)


def _run(bench: Bench, team: str) -> Result:
    work = _work(bench, team, truth := read_documents([bench.corpora / "conll-crowd/truth.jsonl"]))
    texts = among_people([_text(task, given) for task, given in enumerate(work)])
    readings = cross_validate(texts, PRESET, bench.device, bench.cache, forecasts=False).readings
    rates = conclude(texts, readings).rates
    final = [text.under(rates, readings[text.key]).merged.spans for text in texts]
    others = [at for at in range(len(truth)) if (at + 1) % TUNED_ON]
    scores = {
        "A majority": evaluate(truth, [*map(_majority, work)]),
        "By the rates": evaluate(truth, [text.merged.spans for text in texts]),
        "With the model's vote": evaluate(truth, final),
        "The same, on texts not tuned on": evaluate([truth[at] for at in others], [final[at] for at in others]),
    }
    return {"f1": {name: round(each.f1, 4) for name, each in scores.items()}}


def teams(bench: Bench) -> Table:
    results = ((team, bench.cell(f"merging {team}", partial(_run, bench, team))) for team in TEAMS)
    return {team: {name: f"{100 * f1:.1f}" for name, f1 in each["f1"].items()} for team, each in results if each}


if __name__ == "__main__":
    run_table(str(__doc__), teams)
