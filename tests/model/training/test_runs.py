"""Large batches are cut into parts, and a run that is cut off goes on."""

from functools import partial

import pytest
import torch

from benchmarks.resumable import ResumableRun
from pyramid_ner.model.network import Pyramid
from pyramid_ner.model.network.dropout import Dropout, seeded
from pyramid_ner.model.training import gradients, train
from pyramid_ner.model.training.run import Run
from tests import corpus

DOCUMENTS = corpus.documents() * 3
LARGE = {"batch_unit": "windows", "batch_size": 80, "steps": 0, "min_epochs": 2, "optimiser": "sgd"}


class CutOffError(Exception):
    pass


def weights(trained):
    return torch.nn.utils.parameters_to_vector(trained.tagger.network.parameters())


@pytest.fixture
def threads():
    yield torch.set_num_threads
    torch.set_num_threads(1)


@pytest.fixture
def passes(monkeypatch):
    """The windows' lengths in each pass through the network."""
    seen, forward = [], Pyramid.forward
    monkeypatch.setattr(Pyramid, "forward", lambda *given: seen.append(given[-1]) or forward(*given))
    return seen


@pytest.mark.parametrize("decoder", ["attention", "basic", "full"])
@pytest.mark.parametrize("depth", [1, 5])  # at depth one, some weights have no gradient
def test_parts_of_like_length_teach_what_the_whole_batch_does(preset, decoder, depth, passes, monkeypatch):
    change = {"decoder": decoder, "depth": depth, "dropout": 0, "token_dropout": 0, "character_width": 4}
    preset = preset.model_copy(update=LARGE | change)
    in_parts = train(DOCUMENTS, preset, device="cpu")
    lengths = [length for part in passes for length in part][:80]
    assert len(passes[0]) < 80 and lengths == sorted(lengths, reverse=True)
    passes.clear()
    monkeypatch.setattr(gradients, "_TOKENS_FOR_TWO_PARTS", 10**6)
    whole = train(DOCUMENTS, preset, device="cpu")
    assert sorted(passes[0]) == sorted(lengths)
    torch.testing.assert_close(weights(in_parts), weights(whole))


def test_seed_gives_the_same_model_on_any_number_of_threads(preset, threads):
    preset = preset.model_copy(update=LARGE | {"decoder": "full", "dropout": 0.4})
    alone = train(DOCUMENTS, preset, device="cpu")
    threads(2)
    torch.testing.assert_close(weights(train(DOCUMENTS, preset, device="cpu")), weights(alone))
    assert torch.get_num_threads() == 2


def test_seeded_dropout_leaves_the_shared_random_numbers_alone():
    before, masks = torch.get_rng_state(), []
    for seed in (1, 1, 2):
        with seeded(seed):
            masks.append(Dropout(0.5)(torch.ones(100)).tolist())
    assert masks[0] == masks[1] != masks[2]
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize(
    "change", [{"steps": 40}, {"patience": 3}, LARGE | {"min_epochs": 12}], ids=["default", "patience", "large"]
)
@pytest.mark.slow
def test_run_that_was_cut_off_ends_with_the_same_model(preset, change, tmp_path):
    preset, steps = preset.model_copy(update=change), []

    def run(checkpoint=None, stop=None):
        def progress(stage, step, _):
            if stage == "training":
                steps.append(step)
                if step == stop:
                    raise CutOffError

        steps.clear()
        make_run = partial(ResumableRun, checkpoint) if checkpoint else Run
        return train(DOCUMENTS, preset, dev=DOCUMENTS[:8], device="cpu", make_run=make_run, progress=progress)

    unbroken, last, checkpoint = run(), steps[-1], tmp_path / "new" / "run.pt"
    with pytest.raises(CutOffError):
        run(checkpoint, stop=last - 1)
    resumed = run(checkpoint)
    assert 1 < steps[0] < steps[-1] == last
    finished = run(checkpoint)
    assert steps == []
    for each in (resumed, finished):
        assert each.on_dev == unbroken.on_dev and torch.equal(weights(each), weights(unbroken))
        assert not each.tagger.network.training
