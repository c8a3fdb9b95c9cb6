"""A training run that can be cut off, as the papers' presets take hours."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from pyramid_ner.model.atomic import replacing
from pyramid_ner.model.runtime.tagger import Tagger
from pyramid_ner.model.training.recipe import Plan
from pyramid_ner.model.training.run import Run


class ResumableRun(Run):
    """Saved at each check, and resumed from there: on a CPU, to the same weights. The arguments must be the same."""

    def __init__(self, checkpoint: Path, tagger: Tagger, plan: Plan) -> None:
        super().__init__(tagger, plan)
        self._checkpoint = checkpoint
        if checkpoint.exists():
            self._restore(checkpoint)

    def _check(self, score: Callable[[], float] | None) -> None:
        super()._check(score)
        self._save(self._checkpoint)

    def _parts(self) -> dict[str, Any]:
        return {"network": self._tagger.network, "optimiser": self._optimiser, "schedule": self._schedule}

    def _save(self, path: Path) -> None:
        state = {name: part.state_dict() for name, part in self._parts().items()}
        state |= {"scores": self.scores, "best": self._best_weights, "random": torch.get_rng_state()}
        with replacing(path) as new:
            torch.save(state, new)

    def _restore(self, path: Path) -> None:
        state = torch.load(path, map_location="cpu", weights_only=True)
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.scores, self._best_weights = state["scores"], state["best"]
        torch.set_rng_state(state["random"])
