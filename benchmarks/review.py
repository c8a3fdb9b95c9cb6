"""What the review finds and what it is worth: run the missing cells of a table, and print it in Markdown."""

import random
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

from pyramid_ner.model.learning.documents import TrainingDocument
from pyramid_ner.model.learning.evaluation import Output, Scores
from pyramid_ner.model.learning.plan import plan
from pyramid_ner.model.learning.training_set import TrainingSet
from pyramid_ner.model.review.annotations import AnnotatedText, Annotation
from pyramid_ner.model.review.assessment import assess
from pyramid_ner.model.review.cross_validation import cross_validate
from pyramid_ner.model.review.run import review_all
from pyramid_ner.model.text import Document, Span, evaluate
from pyramid_ner.model.training import train

from .corpora import load_split
from .learning import PRESET, Bench, Table, run_table
from .results import Result
from .spoiling import spoil

CARELESS, SPOILED, SEEDS = 3, 0.4, (0, 1)
FORECASTS = ("genia-raw", 200), ("genia-raw", 500), ("scierc", 200), ("scierc", 500), ("crossner-politics", 200)
DRAWS = 100


def _pool_and_exam(bench: Bench, corpus: str) -> tuple[list[Document], list[Document]]:
    """The findings' weights were fitted on none of these sentences."""
    split = load_split(bench.corpora, corpus, None, 0, use_dev=False)
    return (split.train[600:1200], split.test) if corpus == "scierc" else (split.test[:400], split.test[400:])


def _texts(documents: Sequence[Document], annotators: Sequence[int]) -> list[AnnotatedText]:
    return [
        AnnotatedText(
            task,
            TrainingDocument(**vars(each), key=str(task), annotator=who, annotated_at=task),
            [Annotation(task, who, each)],
        )
        for task, (each, who) in enumerate(zip(documents, annotators, strict=True))
    ]


def _served_f1(bench: Bench, exam: Sequence[Document], **fields: Any) -> float:
    scores = []
    for seed in SEEDS:
        (project := replace(bench.project(seed), **fields)).retrain()
        scores.append(Scores.of(exam, Output.of(project.recommender(), [each.text for each in exam])).served.overall.f1)
    return round(fmean(scores), 4)


def _careless(bench: Bench, corpus: str) -> Result:
    (pool, exam), rng = _pool_and_exam(bench, corpus), random.Random(0)
    labels = sorted({span.label for each in pool for span in each.spans})
    who = [rng.choice([1, 2, CARELESS, CARELESS]) for _ in pool]
    texts = _texts([spoil(d, SPOILED * (w == CARELESS), labels, rng) for d, w in zip(pool, who, strict=True)], who)
    review, _ = review_all(texts, PRESET, device=bench.device, cache=bench.cache)
    real = [
        Span(each["start"], each["end"], each["label"]) not in pool[each["task"]].spans
        if each["label"]
        else Span(**each["proposed"]) in pool[each["task"]].spans
        for each in review.findings[:50]
    ]
    merged = [each.merged for each in texts]
    ways: dict[str, dict[str, Any]] = {
        "all": {"documents": merged},
        "two": {"documents": [each for each in merged if each.annotator != CARELESS]},
        "weighed": {"documents": merged, "careless": review.weights, "mended": review.mended},
    }
    return {
        "real": sum(real),
        "named": [each["id"] for each in review.annotators if each["concern"]],
        "rates": [round(each["error_rate"], 4) for each in sorted(review.annotators, key=lambda each: each["id"])],
        "f1": {name: _served_f1(bench, exam, **fields) for name, fields in ways.items()},
    }


def careless(bench: Bench) -> Table:
    table = {}
    for corpus in ("crossner-politics", "scierc"):
        if result := bench.cell(f"careless {corpus}", partial(_careless, bench, corpus)):
            ways = {"all": "F1, all work alike", "two": "F1, the other two alone", "weighed": "F1, after the review"}
            table[corpus] = {
                "Real among the first 50": str(result["real"]),
                "Named": ", ".join(map(str, result["named"])) or "nobody",
                "Error rates of 1, 2 and 3": ", ".join(f"{rate:.0%}" for rate in result["rates"]),
            } | {title: f"{100 * result['f1'][way]:.1f}" for way, title in ways.items()}
    return table


def _careful(bench: Bench, corpus: str) -> Result:
    """The readings do not depend on who did which task, so one set serves every team."""
    pool, rng = _pool_and_exam(bench, corpus)[0], random.Random(0)
    readings = cross_validate(_texts(pool, [1] * len(pool)), PRESET, bench.device, bench.cache).readings
    named = {}
    for name, run in (("single", 1), ("runs", 25)):
        teams = ([w for _ in pool[::run] for w in [rng.choice([1, 2, 3, 3])] * run] for _ in range(DRAWS // 2))
        reviews = (assess(_texts(pool, who[: len(pool)]), readings) for who in teams)
        named[name] = sum(any(each["concern"] for each in review.annotators) for review in reviews)
    return {"named": named}


def careful(bench: Bench) -> Table:
    titles = {"single": "Tasks dealt singly", "runs": "In runs of 25"}
    cells = (
        (name, bench.cell(f"careful {name}", partial(_careful, bench, name)))
        for name in ("crossner-politics", "scierc")
    )
    return {
        name: {title: f"{result['named'][way]} of {DRAWS // 2}" for way, title in titles.items()}
        for name, result in cells
        if result
    }


def _outlook(bench: Bench, corpus: str, size: int) -> Result:
    split, rng = load_split(bench.corpora, corpus, None, 0, use_dev=True), random.Random(0)
    pool = split.train + split.dev * (len(split.train) < 2 * size)
    texts = _texts(pool := rng.sample(pool, min(len(pool), 2 * size + 500)), [1] * len(pool))
    _, forecast = review_all(texts[:size], PRESET, device=bench.device, cache=bench.cache)
    f1, own, drawn, spare = {}, list[bool](), list[bool](), pool[2 * size :]
    for count in (size, 2 * size):
        scores = []
        for seed in SEEDS:
            known = TrainingSet.of([each.merged for each in texts[:count]])
            version, judged = bench.project(seed).round(plan(known, None, PRESET), known)
            on_test, on_spare = (version.tagger.predict(d.text for d in part) for part in (split.test, spare))
            scores.append(truth := evaluate(split.test, on_test).overall.f1)
            samples = (rng.sample(range(len(spare)), count // 10) for _ in range(DRAWS))
            others = [evaluate([spare[i] for i in each], [on_spare[i] for i in each]) for each in samples]
            assert judged.scores
            intervals = (each.as_dict()["f1_interval"] for each in (judged.scores.model, *others))
            first, *rest = (low <= truth <= high for low, high in intervals)
            own, drawn = [*own, first], drawn + rest
        f1[count] = fmean(scores)
    held = {"own": [sum(own), len(own)], "drawn": [sum(drawn), len(drawn)]}
    return {"forecast": forecast, "f1": round(f1[size], 4), "gain": round(f1[2 * size] - f1[size], 4)} | held


def outlook(bench: Bench) -> Table:
    table = {}
    for corpus, size in FORECASTS:
        if result := bench.cell(f"outlook {corpus} {size}", partial(_outlook, bench, corpus, size)):
            gain, low, high = (100 * each for each in (result["forecast"]["gain"], *result["forecast"]["interval"]))
            table[f"{corpus}, {size}"] = {
                "F1": f"{100 * result['f1']:.1f}",
                "Forecast gain": f"{gain:.1f} ({low:.1f} to {high:.1f})",
                "Real gain": f"{100 * result['gain']:.1f}",
                "Versions' intervals that hold": "{} of {}".format(*result["own"]),
                "On other held-out samples": f"{result['drawn'][0] / result['drawn'][1]:.0%}",
            }
    return table


def cost(bench: Bench) -> Table:
    def run() -> Result:
        documents = load_split(bench.corpora, "scierc", 1000, 0, use_dev=False).train
        train(documents, PRESET.model_copy(update={"steps": 1, "min_epochs": 0}), cache=bench.cache)  # fills the cache
        began = time.perf_counter()
        train(documents, PRESET, device=bench.device, cache=bench.cache)
        trained = time.perf_counter()
        review_all(_texts(documents, [1, 2] * 500), PRESET, device=bench.device, cache=bench.cache)
        return {"training": round(trained - began, 1), "review": round(time.perf_counter() - trained, 1)}

    result = bench.cell("review cost scierc", run)
    row = {name.capitalize(): f"{result[name]:.0f} s" for name in ("review", "training")} if result else {}
    return {"1,000 sentences": row | {"Ratio": f"{result['review'] / result['training']:.1f}"}} if result else {}


if __name__ == "__main__":
    run_table(str(__doc__), careless, careful, outlook, cost)
