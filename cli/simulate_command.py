"""`simulate`: what ranking would save on a labelled corpus."""

import json
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..backend.settings import load_settings
from ..formats.hints import Hints
from ..formats.sources import Labels
from ..model import constants
from ..model.cache import Cache
from ..model.errors import PyramidError
from ..model.suggest.source import Brief, SpentError, TextError
from . import options, source_options
from .console import print_table, progress_bars, say, tell, warn
from .file_commands import preset_for, read_documents

if TYPE_CHECKING:
    from ..model.learning.simulation import Point

_MOST_IN_A_STEP = 100


@dataclass
class _Calls:
    """One order's calls to an LLM. Like a project, it goes on without the answers that it cannot get."""

    left: int
    unanswered: Counter[str] = field(default_factory=Counter)  # passages, by the cause

    def spend(self) -> None:
        if not self.left:
            raise SpentError("its half of --budget is spent")
        self.left -= 1

    def failed(self, error: PyramidError) -> None:
        if not isinstance(error, SpentError | TextError):
            raise error
        self.unanswered[str(error)] += 1


def simulate(
    file: Annotated[Path, Argument(metavar="FILE", help="The texts to annotate: a labelled file, or a folder.")],
    test: Annotated[Path, Option(help="A labelled file on which each round is scored.")],
    rounds: Annotated[int, Option(min=1, help="Rounds of labelling and training, for each order.")] = 10,
    step: Annotated[
        int | None, Option(min=1, help="How many texts of average length a round labels.", show_default="up to 100")
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Where to draw the curves.", show_default="simulation.png, without --json")
    ] = None,
    as_json: options.Json = False,
    preset: options.Preset = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Seed for the random order and the weights.")] = 0,
    device: options.Device = None,
    cache: options.Cache = None,
    model: source_options.Model = None,
    phrases: source_options.Phrases = None,
    patterns: source_options.Patterns = None,
    examples: source_options.Examples = None,
    llm: source_options.Llm = None,
    budget: source_options.Budget = constants.LLM_BUDGET,
    ignore_case: source_options.IgnoreCase = False,
    pairs: source_options.Map = None,
    format_: options.Format = None,
    text_field: options.TextField = None,
    columns: options.Columns = None,
) -> None:
    """Replay a project on a labelled corpus, to see how much work the order of tasks saves.

    The file's spans stand in for an annotator, once in ranked and once in random
    order. Each order gets half of --budget. Unlike a real project, the model does
    not learn from the open tasks.
    """
    settings = load_settings(preset=preset, device=device)
    reading = Hints(format_, text_field, columns)
    named = settings.project_preset(None)
    pool, exam = read_documents([file], reading, "train"), read_documents([test], reading, "test")
    plot = plot or (None if as_json else Path("simulation.png"))
    if plot and (plot.suffix.lower() not in (".png", ".svg", ".pdf") or not plot.parent.is_dir()):
        raise PyramidError(f"cannot draw to {plot}: name a .png, .svg or .pdf file in a folder that exists")
    for path, documents in ((file, pool), (test, exam)):
        if not any(document.spans for document in documents):
            raise PyramidError(f"{path} has no labelled spans")
    step = step or max(1, min(_MOST_IN_A_STEP, len(pool) // (2 * rounds)))

    from ..model.learning.simulation import Project, replay

    hints = dict.fromkeys(sorted({span.label for document in pool for span in document.spans}), "")
    labels = Labels({label: label for label in hints}, warn).with_map(pairs)
    flags = source_options.SourceFlags(model, phrases, patterns, examples, llm, ignore_case, budget, reading)
    described = list(flags.described(labels))
    if llm:
        tell(f"The texts of both files will be sent to {described[-1][0].address}, in up to {budget:,} calls.")

    recipe, curves = preset_for(named, (each.text for each in pool), settings.device), {}
    with tempfile.TemporaryDirectory(prefix="pyramid-") as folder, progress_bars() as progress:
        for order in ("ranked", "random"):
            project = Project(recipe, Cache(cache or Path(folder)), settings.device, seed)
            calls = _Calls(budget // 2)
            project.start_from(described, Brief(hints, settings.device, spend=calls.spend, failed=calls.failed))
            points = replay(project, pool, exam, ranked=order == "ranked", rounds=rounds, step=step, progress=progress)
            curves[order] = list(points)
            for cause, count in calls.unanswered.items():
                tell(f"warning: in {order} order, {count:,} of the passages went without the LLM: {cause}")
    if as_json:
        print(json.dumps({order: [asdict(point) for point in curve] for order, curve in curves.items()}))
    else:
        _print_curves(curves)
    if plot:
        draw_curves(curves, plot)
        tell(f"Drew {plot}.")


def _print_curves(curves: Mapping[str, Sequence["Point"]]) -> None:
    from ..model.learning.simulation import cost_of

    rows = (
        [
            order,
            at.tasks,
            at.words,
            at.spans,
            _f1(at.model_f1, at.model_f1_interval),
            _f1(at.f1, at.f1_interval),
            f"{at.saved:.0%}",
            at.decision,
        ]
        for order, curve in curves.items()
        for at in curve
    )
    print_table(["Order", "Texts", "Words", "Spans", "Model's F1", "Suggestions' F1", "Edits saved", "Decision"], rows)
    goal = curves["random"][-1]
    cost = cost_of(goal, curves["ranked"])
    if cost and goal.words and goal.spans:
        shares = f"{cost[0] / goal.words:.0%} of the words and {cost[1] / goal.spans:.0%} of the spans"
        say(f"In random order, the model ended at an F1 of {goal.model_f1:.3f}. Ranked order got there with {shares}.")
    else:
        say(f"In random order, the model ended at an F1 of {goal.model_f1:.3f}. Ranked order did not reach that.")


def _f1(value: float, interval: Sequence[float]) -> str:
    return f"{value:.3f} ±{(interval[1] - interval[0]) / 2:.3f}"


def draw_curves(curves: Mapping[str, Sequence["Point"]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.2), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (name, title) in zip(panels, (("words", "Words read"), ("spans", "Spans labelled")), strict=True):
        for order, curve in curves.items():
            costs, f1 = [getattr(each, name) for each in curve], [100 * each.model_f1 for each in curve]
            axes.plot(costs, f1, marker=".", label=order)
        axes.set_xlabel(title)
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("The model's F1")
    panels[0].legend()
    figure.savefig(path, dpi=110)
