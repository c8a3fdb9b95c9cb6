import json

import pytest

from pyramid_ner.formats import files
from pyramid_ner.formats.entries import Report
from pyramid_ner.formats.hints import Hints


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Write text, bytes or JSON to a file in the current folder."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        content = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path.relative_to(tmp_path)

    return write


@pytest.fixture
def report():
    return Report()


@pytest.fixture
def read(report):
    """The labelled texts of files, each with its spans as (words, label)."""

    def labelled(*paths, **hints):
        entries = files.only_labelled(files.read(paths, report, Hints(**hints)), paths, report)
        documents = [entry.document for entry in entries]
        return [(each.text, [(each.text[s.start : s.end], s.label) for s in each.spans]) for each in documents]

    return labelled
