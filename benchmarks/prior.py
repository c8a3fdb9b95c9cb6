"""The scorer's prior: replay the loop on several corpora, and fit the weights that suit them all."""

import json
import pickle
from collections.abc import Iterator, Sequence
from itertools import chain, product
from typing import NamedTuple

from pyramid_ner.cli.console import tell
from pyramid_ner.cli.file_commands import read_documents
from pyramid_ner.model import constants
from pyramid_ner.model.batches import batches
from pyramid_ner.model.scoring.decoder import Decoder, Overlaps
from pyramid_ner.model.scoring.features import MODEL, SIDES, Candidate, Features, of_the_model
from pyramid_ner.model.scoring.fitting import Row, Rows, fit
from pyramid_ner.model.scoring.scorer import PRIOR_FILE, Scorer, prior
from pyramid_ner.model.suggest.candidates import Answers, Modelled, gather
from pyramid_ner.model.suggest.memory import PhraseMemory
from pyramid_ner.model.text import Document, evaluate, trimmed_spans

from .corpora import joined
from .learning import Bench, Table, run_table
from .sources import project_with

FILES = {  # no text takes part that the loop is measured on
    "scierc": ("scierc/train.jsonl", 4),  # and the sentences in a task
    "litbank": ("litbank/train.jsonl", 3),
    "ncbi": ("ncbi/train.jsonl", 1),
    "snips": ("snips/train.jsonl", 2),
    "conll-crowd": ("conll-crowd/truth.jsonl", 2),
    "crossner-politics": ("crossner-politics/dev.jsonl", 1),
    "crossner-music": ("crossner-music/dev.jsonl", 1),
}
ALONE = "scierc", "litbank", "ncbi", "snips", "conll-crowd"
WITH_SOURCES = [
    ("scierc", "glossary"),
    ("snips", "glossary"),
    ("litbank", "glossary+classifier"),
    ("conll-crowd", "glossary"),
    ("conll-crowd", "classifier"),
    *product(("crossner-politics", "crossner-music"), ("glossary", "glossary+classifier")),
]
TASKS, RETRAINS = 120, (10, 20, 40, 80)
TASKS_WITH_SOURCES = 40
ROWS_OF_A_REPLAY = 2000  # so many weigh as one replay, however many more it has
TURNS = 3  # of fitting, as a span's rivals depend on the weights
DEVIATION = 1.5  # of each weight from the last turn's


class Moment(NamedTuple):
    """What the sources proposed for a task before it was annotated."""

    task: Document
    modelled: Modelled | None
    answers: Answers
    learned: frozenset[int]  # the earlier tasks that the model had learned
    overlaps: Overlaps


def record(bench: Bench, corpus: str, sources: str, tasks: Sequence[Document], count: int) -> list[Moment]:
    """Annotate the first so many tasks. A glossary comes from the later ones. The result is kept in the cache."""
    path = bench.cache.folder / "replays" / f"{corpus} {sources}.pickle"
    if not path.exists():
        tell(f"Replaying {path.stem}")
        moments = []
        with project_with(bench, corpus, sources, tasks, tasks[2 * TASKS :][: 2 * TASKS]) as project:
            project.open_texts = [each.text for each in tasks[: 2 * TASKS]]
            for done, task in enumerate(tasks[:count]):
                if done in RETRAINS or (project.sources and not done):
                    project.retrain()
                now, modelled = project.recommender(), None
                if now.model:
                    name = "taught" if now.is_taught else MODEL
                    modelled = Modelled(now.model.find([task.text])[0], now.model.tagger.calibration, name)
                answers = {source.name: source.find([task.text])[0] for source in project.sources}
                learned = frozenset(map(int, project.version.lineage.learned if project.version else ()))
                moments.append(Moment(task, modelled, answers, learned, now.decoder.overlaps))
                project.submit(task)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(moments))
    return pickle.loads(path.read_bytes())


def replays(bench: Bench) -> dict[tuple[str, str], list[Moment]]:
    found = {}
    for corpus, sources in (*((corpus, "none") for corpus in ALONE), *WITH_SOURCES):
        file, size = FILES[corpus]
        tasks = [*map(joined, batches(read_documents([bench.corpora / file]), lambda _: 1, size))]
        count = TASKS if sources == "none" else TASKS_WITH_SOURCES
        found[corpus, sources] = record(bench, corpus, sources, tasks, count)
    return found


def in_the_loop(moments: Sequence[Moment], scorer: Scorer) -> Iterator[list[Candidate]]:
    memory = None
    for done, (task, modelled, answers, learned, overlaps) in enumerate(moments):
        memory = PhraseMemory([each.task for each in moments[:done]], set(range(done)) - learned, memory)
        yield scorer.score([*gather(task.text, modelled, answers, memory, scorer)], overlaps)


def alone(moments: Sequence[Moment], scorer: Scorer) -> Iterator[list[Candidate]]:
    """As a model folder would score them, with no memory."""
    for task, modelled, answers, _, overlaps in moments:
        yield scorer.score(of_the_model(task.text, *modelled), overlaps) if modelled and not answers else []


def fitted(replayed: Sequence[Sequence[Moment]], scorer: Scorer) -> Scorer:
    """Each replay has weights of its own for its sources, as a project would. They are left out of the result."""
    for _ in range(TURNS):
        texts = []
        for number, way in product(range(len(replayed)), (in_the_loop, alone)):
            golds = (trimmed_spans(each.task) for each in replayed[number])
            judged = zip(way(replayed[number], scorer), golds, strict=True)
            rows = [Row(_apart(number, features), span in gold) for each, gold in judged for span, features in each]
            texts.append((Rows(rows), ROWS_OF_A_REPLAY / max(len(rows), ROWS_OF_A_REPLAY)))
        weights = fit(scorer, texts, lambda name: DEVIATION if name in SIDES else constants.OWN_DEVIATION).weights
        scorer = Scorer(weights={name: weights[name] for name in SIDES if name in weights})
    return scorer


def _apart(replay: int, features: Features) -> Features:
    return {name if name in SIDES else f"{name} in {replay}": value for name, value in features.items()}


def write(bench: Bench) -> Table:
    """Replace the weights that are shipped."""
    weights = fitted([*replays(bench).values()], prior()).weights
    PRIOR_FILE.write_text(json.dumps(weights, indent=2) + "\n")
    return {name: {"Weight": f"{weight:.2f}"} for name, weight in weights.items()}


def left_out(bench: Bench) -> Table:
    """Each corpus under a prior that was fitted without it, and that its own annotations do not change."""
    replayed, table = replays(bench), Table()
    for corpus in FILES:
        scorer = fitted([moments for (other, _), moments in replayed.items() if other != corpus], prior())
        table |= {f"{corpus}, {row}": _figures(each, scorer) for (of, row), each in replayed.items() if of == corpus}
    return table


def _figures(moments: Sequence[Moment], scorer: Scorer) -> dict[str, str]:
    rows = zip(moments, in_the_loop(moments, scorer), strict=True)
    shown = [Decoder(moment.overlaps).choose(each.span for each in candidates) for moment, candidates in rows]
    score = evaluate([each.task for each in moments], shown).overall
    mean = sum(span.score for span in chain(*shown)) / score.predicted
    return {"Edits saved": f"{score.saved:.1%}", "Mean score": f"{mean:.1%}", "Precision": f"{score.precision:.1%}"}


if __name__ == "__main__":
    run_table(str(__doc__), write, left_out)
