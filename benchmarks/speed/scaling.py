"""Ten times the input. Each size runs in a process of its own, so that its peak of memory can be told."""

import gc
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

from pyramid_ner.model.learning.ranking import measure_uncertainty, rank
from pyramid_ner.model.learning.simulation import Project
from pyramid_ner.model.runtime.windows import encode_texts

from .memory import peak_gigabytes
from .rows import PRESET, Bench, Row, ratio, row, timed

Work = Callable[[], object]


def _long_text(bench: Bench, words: int) -> Work:
    tagger, text = bench.tagger(), bench.long_document(words, 0).text
    return lambda: tagger.predict([text])


def _annotations(bench: Bench, sentences: int) -> Work:
    project, documents = Project(PRESET, bench.cache, bench.device), bench.sentences(sentences)
    encode_texts([document.text for document in documents], bench.tagger().encoders, PRESET, bench.cache)
    for document in documents:
        project.submit(document)
    return lambda: replace(project).retrain()


def _pool(bench: Bench, sentences: int) -> Work:
    tagger, texts = bench.tagger(), [document.text for document in bench.sentences(sentences)]
    tagger.cache = bench.cache
    encode_texts(texts, tagger.encoders, PRESET, bench.cache)
    return lambda: rank([measure_uncertainty(reading) for reading in tagger.read(texts)], 50)


_WORKS = {  # the smaller size, and the repeats
    "Predict one unseen text of {:,} words": (_long_text, 500, 3),
    "Train on {:,} annotations": (_annotations, 300, 1),
    "Rank a pool of {:,}": (_pool, 400, 3),
}


def _measure(bench: Bench, name: str, size: int) -> tuple[list[float], float]:
    gc.freeze()  # as `serve` and its workers do, after their imports
    prepare, _, repeats = _WORKS[name]
    work = prepare(bench, size)
    return [timed(work) for _ in range(repeats)], peak_gigabytes()


def tenfold(bench: Bench) -> Iterator[Row]:
    bench.model()
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as apart:
        for name, (_, size, _) in _WORKS.items():
            (small, low), (large, high) = (apart.submit(_measure, bench, name, n).result() for n in (size, 10 * size))
            yield ratio(name.format(10 * size), large, "a tenth", small)
            yield row(f"{name.format(10 * size)}: peak memory", f"{high:.2f} GB", f"a tenth: {low:.2f} GB")
