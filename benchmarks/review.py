"""What the review finds and what it is worth: run the missing cells of a table, and print it in Markdown."""

import math
import pickle
import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

from pyramid_ner.cli.file_commands import read_documents
from pyramid_ner.model.cache import digest
from pyramid_ner.model.learning.documents import TrainingDocument
from pyramid_ner.model.learning.evaluation import Output, Scores
from pyramid_ner.model.learning.plan import plan
from pyramid_ner.model.learning.training_set import TrainingSet
from pyramid_ner.model.review.annotations import AnnotatedText, Annotation, Reading
from pyramid_ner.model.review.assessment import assess
from pyramid_ner.model.review.cross_validation import cross_validate, fingerprint
from pyramid_ner.model.review.discrepancies import SLIPS, Comparison, Kind, Sharpness
from pyramid_ner.model.review.findings import Finding
from pyramid_ner.model.review.precedents import Elsewhere, Precedents
from pyramid_ner.model.review.run import review_all
from pyramid_ner.model.scoring.fitting import Row, Rows, fit
from pyramid_ner.model.scoring.scorer import Scorer
from pyramid_ner.model.text import Document, Span, evaluate, trimmed_spans
from pyramid_ner.model.training import train

from .corpora import load_split, whole_documents
from .learning import PRESET, Bench, Table, run_table
from .results import Result
from .spoiling import crowd_work, spoil, team_work

CARELESS, SPOILED, SEEDS = 3, 0.4, (0, 1)
FORECASTS = ("genia-raw", 200), ("genia-raw", 500), ("scierc", 200), ("scierc", 500), ("crossner-politics", 200)
DRAWS = 100
FITTED_ON = (  # a file, which of its documents, and the share of the spans that each annotator spoils
    ("genia-raw/dev", slice(40, 80), (0, 0, SPOILED)),
    ("genia-raw/dev", slice(80, 120), (0.15,)),
    ("genia-raw/dev", slice(120, 126), (0.1,)),
    ("genia-raw/dev", slice(126, 129), (0,)),
    ("scierc/train", slice(400), (0, SPOILED)),
    ("scierc/train", slice(400, 425), (0.1,)),
    ("scierc/dev", slice(275), (0.05,)),
    ("crossner-politics/dev", slice(300), (0, SPOILED)),
    ("crossner-politics/dev", slice(300, 315), (0.1,)),
    ("crossner-music/dev", slice(150), (0.2,)),
    ("litbank/dev", slice(300), (0.1,)),
)
DEVIATION = 2  # of each weight from 0
TEAMS = {  # so many abstracts of GENIA's test file, and the share of the spans that each annotator spoils
    "No planted errors": (40, (0,)),
    "One of three spoils 40%": (40, (0, 0, SPOILED)),
    "Each of three spoils 15%": (40, (0.15,) * 3),
    "A lone annotator spoils 15%": (40, (0.15,)),
    "The same, on 4 abstracts": (4, (0.15,)),
}
BANDS = {"Above 0.8": (0.8, 1), "0.5 to 0.8": (0.5, 0.8), "0.1 to 0.5": (0.1, 0.5)}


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


def _readings(bench: Bench, texts: Sequence[AnnotatedText]) -> dict[str, Reading]:
    """They are kept in the cache. After a change to training, delete its folder `readings`."""
    name = digest(ascii((PRESET.model_dump_json(exclude_defaults=True), [*map(fingerprint, texts)])))
    path = bench.cache.folder / "readings" / f"{name}.pickle"
    if not path.exists():
        readings = cross_validate(texts, PRESET, bench.device, bench.cache).readings
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(readings))
    return pickle.loads(path.read_bytes())


def _texts_of(work: Sequence[tuple[int, Document]]) -> list[AnnotatedText]:
    return _texts([document for _, document in work], [who for who, _ in work])


def _is_real(finding: Finding, truth: Sequence[Document]) -> bool:
    right = truth[finding["task"]].spans
    if finding["label"]:
        return Span(finding["start"], finding["end"], finding["label"]) not in right
    return Span(**finding["proposed"]) in right


def _rows(bench: Bench, truth: Sequence[Document], shares: Sequence[float]) -> Iterator[tuple[Kind, Row]]:
    """Each slip that was made, and each at a place that is right, with the annotator's true rate as its prior.

    A slip is left out where another was made (Begg and Gray, 1984), so that the evidence of a mark's slips adds up.
    """
    texts = _texts_of(team_work(truth, shares))
    readings = _readings(bench, texts)
    sharpness, precedents = Sharpness.of(texts, readings), Precedents(texts, readings)
    cases, errors, right = [], Counter[int](), Counter[int]()
    for text, gold in zip(texts, map(trimmed_spans, truth), strict=True):
        who, comparison = text.annotations[0].annotator, Comparison(text.merged, readings[text.key].spans)
        for marked, slips in comparison.slips(sharpness, Elsewhere(precedents, text)):
            made = [slip for slip in slips if slip.proposed in gold] or slips[:1]
            is_wrong = marked not in gold if marked else slips[0].proposed in gold
            cases += [(who, slip, is_wrong) for slip in (made if is_wrong else slips)]
            errors[who] += is_wrong
            right[who] += marked in gold
    for who, slip, is_wrong in cases:
        yield slip.kind, Row(slip.features | {"prior": math.log((errors[who] + 0.5) / (right[who] + 1))}, is_wrong)


def weights(bench: Bench) -> Table:
    """Those of the evidence, for model/review/discrepancies.py."""
    rows: list[tuple[Kind, Row]] = []
    for name, part, shares in FITTED_ON:
        path = bench.corpora / f"{name}.jsonl"
        rows += _rows(bench, (whole_documents(path) if "genia" in name else read_documents([path]))[part], shares)
    fitted = {}
    for kind in SLIPS:
        own = Rows(row for its_kind, row in rows if its_kind is kind)
        start = Scorer(weights={"prior": 1})
        fitted[kind] = fit(start, [(own, 1)], lambda name: 1e-4 if name == "prior" else DEVIATION).weights
    names = sorted({name for each in fitted.values() for name in each} - {"prior"})
    return {name: {str(kind): f"{fitted[kind].get(name, 0):.2f}" for kind in SLIPS} for name in names}


def _chances(bench: Bench, truth: Sequence[Document], work: Sequence[tuple[int, Document]]) -> Result:
    texts = _texts_of(work)
    review, bands = assess(texts, _readings(bench, texts)), {}
    for name, (low, high) in BANDS.items():
        real = [_is_real(each, truth) for each in review.findings if low < each["score"] <= high]
        bands[name] = [sum(real), len(real)]
    flawed = (len(set(right.spans) - set(given.spans)) for right, (_, given) in zip(truth, work, strict=True))
    return {"errors": sum(flawed), "bands": bands, "caution": bool(review.caution)}


def chances(bench: Bench) -> Table:
    abstracts = whole_documents(bench.corpora / "genia-raw/test.jsonl")
    cases = {name: (abstracts[:size], team_work(abstracts[:size], shares)) for name, (size, shares) in TEAMS.items()}
    cases["Real crowd work"] = crowd_work(bench.corpora / "conll-crowd")
    table = {}
    for name, case in cases.items():
        if result := bench.cell(f"chances {name.lower()}", partial(_chances, bench, *case)):
            bands = {band: "{} of {}".format(*result["bands"][band]) for band in BANDS}
            table[name] = {"Errors": str(result["errors"])} | bands | {"Caution": "yes" if result["caution"] else "no"}
    return table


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
    review = assess(texts, _readings(bench, texts))
    real = [_is_real(each, pool) for each in review.findings[:50]]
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
    run_table(str(__doc__), careless, chances, careful, outlook, cost, weights)
