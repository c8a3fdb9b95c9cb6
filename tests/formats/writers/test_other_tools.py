"""spaCy, datasets and flair accept what is written for them."""

import pytest

from tests import corpus
from tests.commands import invoke

pytestmark = pytest.mark.slow

DOCUMENTS = corpus.many(80)
PHRASES = {phrase for each in DOCUMENTS for phrase in corpus.phrases(each.text, each.spans)}


@pytest.fixture
def convert(tmp_path):
    def run(to, *flags, out="parts"):
        source = corpus.write_jsonl(tmp_path / "in.jsonl", DOCUMENTS)
        invoke("convert", source, "--to", to, "--out", tmp_path / out, *flags)
        return tmp_path / out

    return run


@pytest.mark.parametrize(("component", "flags"), [("spancat", []), ("ner", ["--flat"])])
def test_spacy_checks_and_trains_on_a_split(convert, tmp_path, capsys, component, flags):
    import spacy.cli
    from spacy.cli.train import train

    folder = convert("spacy", "--split", "80/10/10", *flags)
    spacy.cli.init_config(lang="en", pipeline=[component]).to_disk(config := tmp_path / "config.cfg")
    overrides = {f"paths.{part}": str(folder / f"{part}.spacy") for part in ("train", "dev")}
    with pytest.raises(SystemExit, match="1"):  # for the corpus's size, and nothing else
        spacy.cli.debug_data(config, config_overrides=overrides, silent=False, no_format=True)
    printed = capsys.readouterr().out
    assert "Low number of examples" in printed and "\n1 error\n" in printed and "misaligned" not in printed
    train(config, tmp_path / "model", overrides=overrides | {"training.max_steps": 2, "training.eval_frequency": 2})
    assert set(spacy.load(tmp_path / "model/model-last").get_pipe(component).labels) == {"Organisation", "Place"}


def test_datasets_loads_a_split_and_a_parquet_file(convert, tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    cache = str(tmp_path / "cache")
    parts = datasets.load_dataset(str(convert("hugging-face", "--split", "80/10/10")), cache_dir=cache)
    assert set(parts) == {"train", "validation", "test"} and sum(parts.num_rows.values()) == len(DOCUMENTS)
    file = str(convert("hugging-face", out="all.parquet"))
    table = datasets.load_dataset("parquet", data_files=file, split="train", cache_dir=cache)
    by_text = {row["text"]: row for part in parts.values() for row in part}
    for row in table:
        named = {key: table.features[key].feature.int2str(row[key]) for key in ("ner_tags", "ner_tags_2")}
        assert row | named == by_text[row["text"]] and len(row["tokens"]) == len(row["ner_tags"])


def test_flair_reads_each_level_of_a_split(convert):
    from flair.datasets import ColumnCorpus

    read = ColumnCorpus(convert("conll", "--split", "80/10/10"), {0: "text", 1: "outer", 2: "inner"})
    sentences = [*read.train, *read.dev, *read.test]
    spans = [span for each in sentences for level in ("outer", "inner") for span in each.get_labels(level)]
    assert {(span.data_point.text, span.value) for span in spans} == PHRASES
    assert (len(sentences), len(spans)) == (len(DOCUMENTS), sum(len(each.spans) for each in DOCUMENTS))
