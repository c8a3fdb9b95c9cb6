"""Whether a project's quality is what it says, and what decisions on phrases add: run a table, and print it."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from statistics import fmean

from pyramid_ner.model import constants
from pyramid_ner.model.batches import take
from pyramid_ner.model.learning.documents import TrainingDocument, count_words
from pyramid_ner.model.learning.simulation import Project, reordered, rows_of
from pyramid_ner.model.review.annotations import AnnotatedText, Annotation
from pyramid_ner.model.review.cross_validation import cross_validate
from pyramid_ner.model.review.proposals import propose
from pyramid_ner.model.review.quality import measure, quality, replay, shift_between
from pyramid_ner.model.text import Document, Span, evaluate
from pyramid_ner.model.text.decisions import PhraseRule, PhraseRules

from .corpora import whole_documents
from .learning import PRESET, Bench, Table, run_table
from .results import Result

CORPORA, ORDERS, POOL = ("genia-raw", "scierc"), ("ranked", "random"), 350
SEEDS = {40: 8, 150: 1}  # by the number of annotated tasks
RETRAINS = 10, 20, 30, 40, 90, 150  # in ranked order. In random order, all is annotated before the project is connected
ANNOTATED = 40, 100  # tasks, before the decisions


def pool_of(bench: Bench, corpus: str) -> list[Document]:
    return whole_documents(bench.corpora / corpus / "train.jsonl")[:POOL]


def annotating(
    project: Project, pool: Sequence[Document], order: str, sizes: Sequence[int]
) -> Iterator[list[Document]]:
    """Each time that the project has one of these sizes, and has been trained, the tasks that are still open."""
    waiting = random.Random(project.seed).sample(list(pool), len(pool))
    for size in [each for each in RETRAINS if each <= max(sizes)] if order == "ranked" else sizes:
        if project.version and order == "ranked":
            waiting = reordered(project.version, waiting, size - len(project.documents))
        while len(project.documents) < size:
            if order == "ranked":
                project.submit(waiting.pop(0))
            else:
                project.documents.append(TrainingDocument(**vars(waiting.pop(0)), key=str(len(project.documents))))
        project.retrain()
        if size in sizes:
            yield waiting


def reported_and_true(bench: Bench, project: Project, waiting: Sequence[Document]) -> Result:
    documents, shuffled = project.documents, random.Random(0).sample(list(waiting), len(waiting))
    texts = [AnnotatedText(each.key, each, [Annotation(each.key, 1, each)]) for each in documents]
    sample = take((each.text for each in shuffled), count_words, constants.OPEN_WORDS)
    turn = cross_validate(texts, PRESET, bench.device, bench.cache, open_texts=sample, forecasts=False)
    readings, recommender = [turn.readings[each.key] for each in documents], project.recommender()
    replayed = replay(recommender, zip((each.text for each in documents), readings, strict=True))
    measured = measure(documents, [each.key for each in documents], readings, replayed)
    assert measured and project.version
    shift = shift_between(replayed, replay(recommender, turn.of_open_texts))
    reported = quality(measured, shift, len(project.version.lineage.learned))
    project.rows = {
        each.key: rows_of(found, each) for each, found in zip(documents, replayed, strict=True)
    } | project.rows
    true = evaluate(waiting, project.recommender().suggest([each.text for each in waiting])).overall
    figures = {name: reported[name] for name in ("precision", "recall", "f1", "f1_interval")}
    truth = {name: round(getattr(true, name), 4) for name in ("precision", "recall", "f1")}
    return {"uncorrected": round(measured["f1"], 4), "reported": figures, "true": truth}


def _run(bench: Bench, corpus: str, order: str, seed: int) -> Result:
    project, sizes = bench.project(seed), [size for size, seeds in SEEDS.items() if seed < seeds]
    stops = annotating(project, pool_of(bench, corpus), order, sizes)
    return {str(len(project.documents)): reported_and_true(bench, project, waiting) for waiting in stops}


def intervals(bench: Bench) -> Table:
    runs, table = dict[tuple[str, str, int], list[Result]](), {}
    for seed, corpus, order in product(range(max(SEEDS.values())), CORPORA, ORDERS):
        result = bench.cell(f"quality {corpus} {order} seed={seed}", partial(_run, bench, corpus, order, seed)) or {}
        for size in filter(lambda size: str(size) in result, SEEDS):
            runs.setdefault((corpus, order, size), []).append(result[str(size)])
    for (corpus, order, size), found in sorted(runs.items()):
        ends = [(*each["reported"]["f1_interval"], each["true"]["f1"]) for each in found]
        table[f"{corpus}, {order}, {size}"] = {
            "Uncorrected": f"{100 * fmean(each['uncorrected'] for each in found):.1f}",
            "Reported": f"{100 * fmean(each['reported']['f1'] for each in found):.1f}",
            "True": f"{100 * fmean(true for *_, true in ends):.1f}",
            "Intervals that hold": f"{sum(low <= true <= high for low, high, true in ends)} of {len(ends)}",
            "The widest": f"{100 * max(high - low for low, high, _ in ends):.1f}",
        }
    return table


def as_the_corpus_has_it(phrase: str, documents: Sequence[Document]) -> PhraseRule:
    """The phrase's commonest label, or none if it is more often unmarked."""
    counts, rules = Counter[str | None](), PhraseRules([PhraseRule.of(phrase, None, nests=True)])
    for each in (document for document in documents if phrase.split()[0] in document.text):
        for _, start, end in rules.find(each.text, each.spans):
            labels: list[str | None] = [span.label for span in each.spans if (span.start, span.end) == (start, end)]
            counts.update(labels or [None])
    return PhraseRule.of(phrase, max(counts, key=counts.__getitem__, default=None), nests=True)


def _decided(bench: Bench, corpus: str, size: int) -> Result:
    project, pool = bench.project(), pool_of(bench, corpus)
    (waiting,) = annotating(project, pool, "random", [size])
    recommender, texts = project.recommender(), [each.text for each in waiting]
    suggested = recommender.annotate(texts)
    sample = take(suggested, lambda each: count_words(each.shown.text), constants.PROPOSAL_WORDS)
    proposed = propose(sample, project.documents, PhraseRules())
    rules = PhraseRules(as_the_corpus_has_it(each["phrase"], pool) for each in proposed)
    found: dict[str, Sequence[Sequence[Span]]] = {
        "Before": [each.shown.spans for each in suggested],
        "After": replace(recommender, decided=rules).suggest(texts),
    }
    return {
        "decisions": len(rules.rules),
        "f1": {name: round(evaluate(waiting, at).f1, 4) for name, at in found.items()},
    }


def decisions(bench: Bench) -> Table:
    cells = {
        f"{corpus}, {size}": partial(_decided, bench, corpus, size) for corpus, size in product(CORPORA, ANNOTATED)
    }
    results = ((name, bench.cell(f"decisions {name};", run)) for name, run in cells.items())
    return {
        name: {"Decisions": each["decisions"]} | {when: f"{100 * f1:.1f}" for when, f1 in each["f1"].items()}
        for name, each in results
        if each
    }


if __name__ == "__main__":
    run_table(str(__doc__), intervals, decisions)
