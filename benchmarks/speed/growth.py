"""What must cost no more as a project grows, timed over HTTP with an annotation before each call."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count, islice

from pyramid_ner.backend.projects import sources
from pyramid_ner.backend.projects.events import lock_project
from pyramid_ner.backend.projects.imported_model import import_model
from pyramid_ner.backend.projects.recommenders import Recommenders
from pyramid_ner.backend.projects.schema import LabelSchema
from pyramid_ner.backend.settings import Settings
from pyramid_ner.backend.store.database import open_database
from pyramid_ner.backend.store.tables import ProjectRow
from pyramid_ner.model.suggest.catalogue import Kind, Spec
from pyramid_ner.model.text.spans import Document, Span

from ..studio import Studio
from .memory import CREATED, serving
from .rows import Bench, Row, duration, ratio, row, timed

_SMALL, _LARGE, _PHRASES, _CALLS, _WORDS, _LONGEST = 20, 2000, 100_000, 20, 180, 1700
_SPANS = 9000


def annotating(bench: Bench) -> Iterator[Row]:
    """No worker runs. `new_version` caches the spans of the next tasks, as a worker's ranking would."""
    abstracts = [each for each in bench.abstracts if len(each.text) <= _LONGEST]
    with serving(bench, workers=0, cached=True) as (server, folder):
        settings, tasks = Settings(data_dir=folder, device=bench.device), count(10 * _LARGE)
        small, large = (Studio(server.url, f"{number}.{CREATED}", bench.labels) for number in (1, 2))
        database = open_database(settings)

        def new_version(studio: Studio, ahead: list[Document]) -> None:
            import_model(settings, database, studio.key, bench.model())
            with database.read() as session:
                project = session.get_one(ProjectRow, studio.key)
            model = Recommenders(settings, database).get(project, LabelSchema.of(project)).recommender.model
            assert model
            for each in ahead:
                model.store(each.text, model.find([each.text])[0])

        def turn(studio: Studio, document: Document) -> float:
            """The calls for which the label stream waits; then the annotation."""
            task = next(tasks)
            seconds = timed(lambda: studio.call("/setup", {"project": studio.key, "schema": studio.config}))
            seconds += timed(lambda: studio.predict_task(task, document.text))
            studio.annotate(task, document)
            return seconds

        def list_phrases() -> None:
            with database.write() as session:
                spec = Spec(name="phrases", kind=Kind.PHRASES)
                sources.add(session, lock_project(session, large.key), spec, _phrases(bench))

        def status() -> float:
            large.annotate(next(tasks), abstracts[0])
            return timed(large.status)

        _fill(bench, small, range(_SMALL))
        _fill(bench, large, range(_LARGE // 2))
        halfway = [status() for _ in range(_CALLS + 1)][1:]
        _fill(bench, large, range(_LARGE // 2, _LARGE))
        first, *later = (status() for _ in range(_CALLS + 1))
        yield ratio(f"`/api/projects` at {_LARGE:,} tasks", later, "half as many", halfway)
        yield row(f"The same, the first time after {_LARGE // 2:,} tasks have come", duration(first))

        list_phrases()
        asked = bench.sentences(_CALLS + 1)
        theirs, ours = zip(*[(turn(small, each), turn(large, each)) for each in asked][1:], strict=True)
        work = f"Annotate, then predict a sentence, with no model: {_LARGE:,} annotated tasks and {_PHRASES:,} phrases"
        yield ratio(work, ours, f"{_SMALL} tasks", theirs)
        with database.write() as session:
            sources.remove(session, lock_project(session, large.key), "phrases")

        asked, flat = abstracts[_CALLS + 1 :][:_CALLS], bench.flat_tagger()
        new_version(large, asked)
        flat_times = [timed(partial(flat, [each.text])) for each in asked]
        times = [timed(partial(large.predict_task, next(tasks), each.text)) for each in asked]
        work = f"`/predict` at {_LARGE:,} annotated tasks, just after a new version"
        yield ratio(work, times, "flat_tagger", flat_times)

        asked, tagger = abstracts[2 * _CALLS + 1 :][:_CALLS], bench.tagger()
        tagger.cache = settings.cache
        tagger.predict(each.text for each in asked)  # which caches their encodings, and not their spans
        calls = [(partial(large.predict_task, next(tasks), each.text), partial(flat, [each.text])) for each in asked]
        ours, theirs = zip(*[[*map(timed, pair)] for pair in calls], strict=True)
        yield ratio("`/predict` with no worker, an abstract whose encoding is cached", ours, "flat_tagger", theirs)

        list_phrases()
        asked = abstracts[: _CALLS + 1]
        for studio in (small, large):
            new_version(studio, asked)
        theirs, ours = zip(*[(turn(small, each), turn(large, each)) for each in asked][1:], strict=True)
        work = f"Annotate, then predict: {_LARGE:,} annotated tasks and {_PHRASES:,} listed phrases"
        yield ratio(work, ours, f"{_SMALL} tasks", theirs)

        words = Document(
            " ".join(["a b c"] * _SPANS), tuple(Span(6 * n, 6 * n + 1, bench.labels[0]) for n in range(_SPANS))
        )
        dense = Studio(server.url, f"3.{CREATED}", bench.labels)
        dense.annotate(1, words)
        dense.predict_task(2, words.text)
        dense.annotate(2, replace(words, spans=tuple(replace(span, end=span.end + 2) for span in words.spans)))
        assert dense.status()["work_saved"]["moved"] == _SPANS
        seconds = dense.seconds["/webhook"][-1]
        yield row(f"A webhook that moves {_SPANS:,} suggested spans", duration(seconds))


def _fill(bench: Bench, studio: Studio, tasks: range) -> None:
    """Each task had a suggestion, and every third has two annotations."""
    documents = [bench.long_document(_WORDS, task) for task in tasks]
    studio.setup()
    studio.predict_task(tasks.start, *(each.text for each in documents))
    for task, document in zip(tasks, documents, strict=True):
        for annotator in (1, 2) if task % 3 == 0 else (1,):
            studio.annotate(task, replace(document, spans=document.spans[annotator - 1 :]), annotator=annotator)


def _phrases(bench: Bench) -> dict[str, list[str]]:
    """The corpus's own entities, and then the same with a number after them."""
    own = {each.text[span.start : span.end]: [span.label] for each in bench.split.train for span in each.spans}
    numbered = (
        (f"{phrase} {number}" if number else phrase, labels) for number in count() for phrase, labels in own.items()
    )
    return dict(islice(numbered, _PHRASES))
