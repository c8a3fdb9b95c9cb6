"""What sources of spans save on the first tasks: run the missing cells of a table, and print it in Markdown."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial

from pyramid_ner.model.learning.simulation import Project, Slow
from pyramid_ner.model.suggest.catalogue import Kind, Spec, open_source
from pyramid_ner.model.suggest.source import Brief
from pyramid_ner.model.text import Document, Span, evaluate

from .corpora import load_split
from .learning import FIRST_MODEL, Bench, Table, run_table
from .results import Result
from .score_groups import score_groups
from .stand_in_llm import stand_in

CLASSIFIER = "dslim/bert-base-NER"
MAPS = {
    "crossner-politics": {"PER": "politician", "ORG": "politicalparty", "LOC": "location", "MISC": "misc"},
    "crossner-music": {"PER": "musicalartist", "ORG": "band", "LOC": "location", "MISC": "misc"},
    "conll-crowd": {"PER": "PER", "ORG": "ORG", "LOC": "LOC", "MISC": "MISC"},
    "litbank": {"PER": "PER", "ORG": "ORG", "LOC": "GPE"},
}
CORPORA = "crossner-politics", "crossner-music"
ROWS = "none", "glossary", "classifier", "glossary+classifier", "good LLM", "random LLM", "glossary+classifier+good LLM"
RETRAINS, TASKS, POOL = (10, 20, 30), 40, 300
KNOWN = 0.8  # of the entities, by the good LLM


@cache
def _classifier(corpus: str, device: str) -> Slow:
    """One for all cells, so that each text is read once."""
    spec = Spec(name="classifier", kind=Kind.CLASSIFIER, model=CLASSIFIER, labels=MAPS[corpus])
    return Slow(open_source(spec, None, Brief({}, device)))


@contextmanager
def project_with(
    bench: Bench, corpus: str, row: str, pool: Sequence[Document], listed_from: Sequence[Document]
) -> Iterator[Project]:
    labels, gold = sorted({span.label for each in pool for span in each.spans}), {each.text: each for each in pool}

    def answer(passage: str) -> list[tuple[str, str]]:
        rng = random.Random(passage)
        pairs = [(passage[span.start : span.end], span.label) for span in gold[passage].spans]
        if "random" in row:
            return [(words, rng.choice(labels)) for words, _ in pairs]
        return [pair for pair in dict.fromkeys(pairs) if rng.random() < KNOWN]

    entities = sorted({(each.text[span.start : span.end], span.label) for each in listed_from for span in each.spans})
    glossary = {phrase: [label] for phrase, label in random.Random(0).sample(entities, len(entities) // 2)}
    project, brief = bench.project(), Brief(dict.fromkeys(labels, ""))
    with stand_in(answer) as server:
        if "glossary" in row:
            project.start_from([(Spec(name="phrases", kind=Kind.PHRASES), glossary)], brief)
        if "classifier" in row:
            project.sources.append(_classifier(corpus, bench.device))
        if "LLM" in row:
            project.start_from([(Spec(name="llm", kind=Kind.LLM, model="stand-in", address=server.url), None)], brief)
        yield project


def annotate(project: Project, tasks: Sequence[Document]) -> list[list[Span]]:
    """What was suggested for each task. With sources there is a model before the first."""
    suggested = []
    for done, task in enumerate(tasks):
        if done in RETRAINS or (project.sources and not done):
            project.retrain()
        suggested.append(project.submit(task))
    return suggested


def _run(bench: Bench, corpus: str, row: str) -> Result:
    split = load_split(bench.corpora, corpus, None, 0, use_dev=True)
    pool = split.train + split.test
    with project_with(bench, corpus, row, pool, split.dev) as project:
        project.open_texts = [each.text for each in pool[:POOL]]
        suggested = annotate(project, pool[:TASKS])
    parts = {"1 to 10": slice(FIRST_MODEL), "11 to 40": slice(FIRST_MODEL, TASKS), "1 to 40": slice(TASKS)}
    return {
        "saved": {name: round(evaluate(pool[at], suggested[at]).overall.saved, 4) for name, at in parts.items()},
        "groups": score_groups(pool, suggested),
    }


def first_tasks(bench: Bench) -> Table:
    table = {}
    for corpus, row in ((corpus, row) for corpus in CORPORA for row in ROWS):
        if result := bench.cell(f"sources {corpus} {row};", partial(_run, bench, corpus, row)):
            saved = {f"Tasks {name}": f"{result['saved'][name]:.0%}" for name in ("1 to 10", "11 to 40", "1 to 40")}
            table[f"{corpus.removeprefix('crossner-')}, {row}"] = saved
    return table


if __name__ == "__main__":
    run_table(str(__doc__), first_tasks)
