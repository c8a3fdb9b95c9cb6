"""Time each of a lead's screens in a small and a large project, on a real `serve` and a real Label Studio."""

import argparse
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from pyramid_ner.cli.console import tell
from pyramid_ner.model.text.spans import Document

from .corpora import load_split
from .results import markdown
from .site import Site, running_site
from .speed.rows import Row, in_turn, ratio
from .studio import Studio, regions_of

_CALLS, _IMPORTED_AT_ONCE = 15, 1000
_SCREENS: dict[str, dict[str, Any]] = {
    "Overview": {},
    "A dispute": {"page": "review", "kind": "disputes"},
    "A possible error": {"page": "review", "kind": "findings"},
    "Search for a common phrase": {"page": "phrases", "q": "cells"},
    "Search for a phrase that no task has": {"page": "phrases", "q": "aardvark"},
    "Preview a decision": {"page": "phrases", "q": "cells", "as": "never"},
    **{
        name: {"page": name.lower()}
        for name in ("Decisions", "Sources", "Annotators", "Model", "Downloads", "Settings")
    },
}


def _create(site: Site, sentences: Sequence[Document], size: int) -> int:
    """Half is annotated. A third of that has a second annotation, which lacks a span."""
    project, (first, second) = site.create([], []), ("first@example.com", "second@example.com")
    people = [
        site.api.request("POST", "/api/users/", json={"email": f"{size}{at}", "username": f"{size}{at}"})["id"]
        for at in (first, second)
    ]
    tasks = []
    for number, each in enumerate(islice(cycle(sentences), size)):
        readings = [each, replace(each, spans=each.spans[1:])][: 0 if number % 2 else 1 if number % 3 else 2]
        made = [
            {"result": regions_of(reading), "completed_by": person, "ground_truth": False}
            for reading, person in zip(readings, people, strict=False)
        ]
        tasks.append({"data": {"text": each.text}, "annotations": made})
    for start in range(0, size, _IMPORTED_AT_ONCE):
        site.api.request("POST", f"/api/projects/{project}/import", json=tasks[start : start + _IMPORTED_AT_ONCE])
    return project


def _get(studio: Studio, **query: str) -> str:
    return studio.http.get("/", params=query).raise_for_status().text


def _settle(studio: Studio) -> None:
    """Choose the first reading of the first dispute, which leads to the next."""
    query = {"project": studio.key, "page": "review", "kind": "disputes"}
    form = {"action": "accept", "id": re.findall(r'name="id" value="(\w+)"', _get(studio, **query))[0]}
    studio.http.post("/", params=query, data=form, follow_redirects=True).raise_for_status()


def _rows(small: Studio, large: Studio, against: str) -> Iterator[Row]:
    works: dict[str, Callable[[Studio], object]] = {"The list of projects": _get}
    for name, query in _SCREENS.items():
        works[name] = partial(lambda query, studio: _get(studio, project=studio.key, **query), query)
    for name, work in (works | {"Show a dispute, settle it, and show the next": _settle}).items():
        theirs, ours = in_turn(_CALLS, partial(work, small), partial(work, large))
        yield ratio(name, ours, against, theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds genia-raw")
    parser.add_argument("--preset", default="fast")
    parser.add_argument("--tasks", nargs=2, type=int, default=(200, 20_000))
    given = parser.parse_args()
    sentences = load_split(given.corpora, "genia-raw", None, 0, use_dev=False).train
    labels = sorted({span.label for each in sentences for span in each.spans})
    with running_site(labels, "cpu") as site, ExitStack() as backends:
        studios = []
        for size in given.tasks:
            connected, _ = backends.enter_context(
                site.backend(False, preset=given.preset, jobs="sync,train,rank,fill,review")
            )
            studios.append(studio := connected(_create(site, sentences, size)))
            review = studio.wait(_is_reviewed, seconds=4 * 3600, every=5)["review"]
            tell(f"{size:,} tasks: {review['open_disputes']:,} disputes and {review['open_findings']:,} findings")
        print(markdown(dict(_rows(studios[0], studios[1], f"{given.tasks[0]:,} tasks"))))


def _is_reviewed(status: dict[str, Any]) -> bool:
    return bool(status["review"]["reviewed_at"]) and status["state"] == "idle" and not status["running"]


if __name__ == "__main__":
    main()
