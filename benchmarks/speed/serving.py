"""What an annotator waits for, with a real Label Studio and a real `serve`."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, cycle, islice, pairwise
from statistics import quantiles

from pyramid_ner.backend.labelstudio import stream
from pyramid_ner.backend.labelstudio.results import Suggestion
from pyramid_ner.backend.settings import Settings
from pyramid_ner.backend.store.database import open_database
from pyramid_ner.backend.store.tables import JobRow, ProjectRow
from pyramid_ner.model.text.spans import Document

from ..site import running_site
from .rows import Bench, Row, duration, ratio, row, timed

_SMALL, _LARGE, _LARGE_WORDS = 100, 1500, 2000  # annotated tasks, of twice as many
_LONGEST = 1700  # characters, so that an abstract fits the flat tagger's 512 word pieces
_REPEATS, _CALLS, _WORDS = 3, 40, 180
_POOLS = 200, 20_000
_LATER_ROUNDS, _SMALL_CACHE_GB = 2, 0.05


def one_task(bench: Bench) -> Iterator[Row]:
    """For the busy times, one worker trains a second project while another ranks the first again and again."""
    abstracts = [each for each in bench.abstracts if len(each.text) <= _LONGEST]
    annotated, pool, flat = abstracts[:_SMALL], abstracts[_SMALL : 6 * _SMALL], bench.flat_tagger()
    with running_site(bench.labels, bench.device) as site, site.backend(workers=2) as (connected, folder):
        other, studio = site.create(bench.abstracts[-7 * _SMALL :], []), connected(site.create(annotated, pool))
        database = open_database(Settings(data_dir=folder))

        def queue() -> list[int]:
            with database.read() as session:
                return session.get_one(ProjectRow, studio.key).queue

        def is_running(key: str, kind: str) -> bool:
            with database.read() as session:
                return session.get_one(JobRow, (key, kind)).lease is not None

        studio.wait(lambda status: status["state"] == "idle" and queue())
        tasks = [site.api.request("GET", f"/api/tasks/{id_}/", params={"review": "true"}) for id_ in queue()]
        calls = [partial(studio.predict_task, task["id"], task["data"]["text"]) for task in tasks]
        calls[0]()
        ours, theirs = [timed(call) for call in calls], [timed(partial(flat, [t["data"]["text"]])) for t in tasks]
        yield ratio("`/predict`, an abstract encoded ahead", ours, "flat_tagger", theirs)

        unseen = (partial(studio.predict_task, 0, bench.long_document(_WORDS, seed).text) for seed in count())
        kinds = {"encoded ahead": cycle(calls), "unseen": unseen}
        idle = {kind: [_slowest(calls, lambda: True) for _ in range(_REPEATS)] for kind, calls in kinds.items()}
        (trained := connected(other)).wait(lambda status: (status["progress"] or {}).get("stage") == "training")

        def is_busy() -> bool:
            if not (ranking := is_running(studio.key, "rank")):
                studio.event("TASKS_CREATED", tasks=[{"id": tasks[0]["id"]}])
            if not (training := is_running(trained.key, "train")):
                trained.event("START_TRAINING")
            return ranking and training

        for kind, each in kinds.items():
            busy = [_slowest(each, is_busy) for _ in range(_REPEATS)]
            yield ratio(f"`/predict` during training and ranking, {kind}", busy, "idle", idle[kind])


def _slowest(calls: Iterator[Callable[[], object]], wanted: Callable[[], bool]) -> float:
    """The 95th percentile of calls that began and ended at the wanted times."""
    times = list[float]()
    for call in islice(calls, 100 * _CALLS):
        time.sleep(0.1)
        if wanted() and (seconds := timed(call)) and wanted():
            times.append(seconds)
        if len(times) == _CALLS:
            return quantiles(times, n=20, method="inclusive")[-1]
    raise RuntimeError("the workers were not kept busy")


def ordering(bench: Bench) -> Iterator[Row]:
    """Writing a whole new queue into Label Studio."""
    with running_site(bench.labels, bench.device) as site:
        times = []
        for size in _POOLS:
            project = site.create([], [Document(f"Text {number}.") for number in range(size)])
            tasks = [(task, Suggestion([])) for task in islice(stream.open_tasks(site.api, project), 3 * 50)]
            times.append(
                [
                    timed(partial(stream.put_first, site.api, project, "ours", tasks[n::3], lambda: None))
                    for n in range(3)
                ]
            )
    yield ratio(f"Put 50 of {_POOLS[1]:,} tasks first", times[1], f"of {_POOLS[0]}", times[0])


def first_day(bench: Bench) -> Iterator[Row]:
    """From `connect` to the first version, each on a new backend."""
    with running_site(bench.labels, bench.device) as site:
        documents = [bench.long_document(_LARGE_WORDS, seed) for seed in range(2 * _LARGE)]
        large = site.create(documents[:_LARGE], documents[_LARGE:])
        small = site.create(bench.abstracts[:_SMALL], bench.abstracts[_SMALL : 2 * _SMALL])
        seconds = []
        for project in (small, large):
            with site.backend(cache_gb=_SMALL_CACHE_GB) as (connected, _):
                began = time.monotonic()
                (studio := connected(project)).wait(lambda status: status["model_version"] != "v0")
                seconds.append(time.monotonic() - began)
                if project == large:
                    status = studio.wait(lambda status: len(status["versions"]) > _LATER_ROUNDS)
    work = f"The first model of {2 * _LARGE:,} long documents"
    yield ratio(work, seconds[1:], f"of {_SMALL} annotated abstracts", seconds[:1])
    later = pairwise(reversed(status["versions"]))
    rounds = ", ".join(duration(after["created_at"] - before["created_at"]) for before, after in later)
    work = f"Each of its next two rounds, with a cache of {_SMALL_CACHE_GB} GB; {status['waiting']:,} texts still wait"
    yield row(work, rounds)
