"""The steps of one training, and the best weights so far."""

from collections.abc import Callable
from itertools import islice
from typing import Any

from ..progress import Progress
from ..runtime.tagger import Tagger
from .gradients import Gradients, take_step
from .recipe import Plan, make_optimiser

_DEV_CHECKS = 10


class Run:
    def __init__(self, tagger: Tagger, plan: Plan) -> None:
        self._tagger, self._plan = tagger, plan
        self._optimiser, self._schedule = make_optimiser(tagger.network, tagger.preset, plan.steps, plan.pace)
        self._best_weights: dict[str, Any] = {}
        self.scores: list[float] = []  # on dev, at each check

    def finish(self, score: Callable[[], float] | None, progress: Progress) -> None:
        """Leave the network ready to predict, with the weights that had the best `score`, or else the last."""
        network, plan, done = self._tagger.network, self._plan, self._schedule.last_epoch
        check_every = plan.steps_in_a_pass if self._tagger.preset.patience else plan.steps // _DEV_CHECKS + 1
        with Gradients(self._tagger) as gradients:
            for step, batch in enumerate(islice(plan.batches, done, plan.steps), done + 1):
                if self._out_of_patience():
                    break
                network.train()
                take_step(network, self._optimiser, batch, gradients.set)
                self._schedule.step()
                progress("training", step, plan.steps)
                if (plan.steps - step) % check_every == 0:
                    self._check(score)
        if self._best_weights:
            network.load_state_dict(self._best_weights)

    def _check(self, score: Callable[[], float] | None) -> None:
        self._tagger.network.eval()
        if score:
            self.scores.append(score())
            if not self._checks_since_best():
                weights = self._tagger.network.state_dict()
                self._best_weights = {name: weight.to("cpu", copy=True) for name, weight in weights.items()}

    def _checks_since_best(self) -> int:
        """Zero until the first right span, so that patience does not run out before it."""
        return len(self.scores) - 1 - self.scores.index(max(self.scores)) if any(self.scores) else 0

    def _out_of_patience(self) -> bool:
        return 0 < self._tagger.preset.patience <= self._checks_since_best()
