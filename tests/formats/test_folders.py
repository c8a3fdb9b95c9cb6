"""A folder with train, dev and test is never read as one."""

from pathlib import Path

import pytest

from pyramid_ner import formats
from pyramid_ner.cli.file_commands import read_documents, read_texts
from pyramid_ner.formats import files
from pyramid_ner.formats.entries import Report
from pyramid_ner.model import PyramidError
from tests.commands import invoke

SPLITS = "train", "dev", "test"


@pytest.fixture
def corpus(save):
    def write(*names):
        Path("corpus").mkdir()
        for name, text in zip(names, SPLITS, strict=False):
            save(f"corpus/{name}", {"text": text, "spans": []})
        return Path("corpus")

    return write


def texts(folder, split):
    return [each.text for each in read_documents([folder], split=split)]


@pytest.mark.parametrize(
    "names",
    [
        "train.jsonl dev.jsonl test.jsonl",
        "train/a.json valid/a.json test/a.json",
        "train-00000-of-00001.json validation-00000-of-00001.json test-00000-of-00001.json",
        "eng.train eng.testa eng.testb",
        "CDR_TrainingSet.txt CDR_DevelopmentSet.txt CDR_TestSet.txt",
        "NCBItrainset.txt NCBIdevelopset.txt NCBItestset.txt",
        "latest.json notes_dev.json notes_test.json",
    ],
)
def test_folder_stands_for_the_split_that_is_wanted(corpus, names):
    folder = corpus(*names.split())
    assert [texts(folder, split) for split in SPLITS] == [[split] for split in SPLITS]
    assert read_texts([folder]) == ["train"]
    assert len(files.read([folder], Report(wants_labels=False))) == 3


def test_python_reads_train_and_nothing_that_may_repeat_the_others(corpus, save):
    folder = corpus("train.json", "dev.json", "test.json")
    save("corpus/all.json", {"text": "test", "spans": []})
    with pytest.warns(UserWarning, match="3 files left out: not of the split `train`"):
        assert [each.text for each in formats.read(folder)] == ["train"]


@pytest.mark.parametrize("names", ["train.json eval.json", "train.json all.json", "train/a.json held_out/a.json"])
def test_train_is_read_alone_whatever_the_rest_is_called(corpus, save, names):
    folder = corpus(*names.split())
    save("corpus/dataset_dict.json", {"splits": []})
    assert texts(folder, "train") == ["train"]
    with pytest.raises(PyramidError, match="holds the splits other, train, but no `test`"):
        texts(folder, "test")


def test_user_is_asked_where_no_split_is_meant_or_it_is_missing(corpus):
    folder = corpus("train.json", "dev.json")
    with pytest.raises(PyramidError, match=r"corpus: it holds the splits dev, train; name .* corpus/train.json"):
        invoke("convert", folder, "--to", "jsonl")
    with pytest.raises(PyramidError, match="but no `test`"):
        texts(folder, "test")


def test_documents_may_have_such_a_word_in_their_names(save):
    for name in ("blood_test", *"abcde"):
        save(f"notes/{name}.json", {"text": name, "spans": []})
    for name in ("train", "test"):
        save(f"brat/{name}.txt", name)
        save(f"brat/{name}.ann", "")
    assert len(texts(Path("notes"), "test")) == 6 and texts(Path("brat"), "train") == ["test", "train"]
    save("notes/test.json", {"text": "held out", "spans": []})
    for name in "fgh":
        save(f"notes/{name}.json", {"text": name, "spans": []})
    assert len(texts(Path("notes"), "train")) == 9 and texts(Path("notes"), "test") == ["held out"]


def test_each_command_takes_its_split(save, brief_preset_file):
    for name, count in zip(SPLITS, (1, 2, 3), strict=True):
        spans = [{"start": 0, "end": 4, "label": "Place"}]
        save(f"corpus/{name}.json", [{"text": f"Rome {name} {n}", "spans": spans} for n in range(count)])
    done = invoke("train", "corpus", "--dev", "corpus", "--out", "model", "--preset", brief_preset_file)
    assert "1 spans in 1 texts" in done.stdout and "not of the split `dev`" in done.stderr
    assert '"gold": 3' in invoke("evaluate", "model", "corpus", "--json").stdout
