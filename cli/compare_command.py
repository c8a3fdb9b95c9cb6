"""`compare`: which preset or encoder to take for a project or for some files."""

import json
import shlex
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Argument, Option

from ..backend.settings import Settings, load_settings
from ..formats.hints import Hints
from ..model.cache import Cache
from ..model.errors import PyramidError
from ..model.presets import Preset, load_preset, presets_in
from ..model.text import Document
from . import options
from .console import print_table, progress_bars, say, tell
from .file_commands import read_documents
from .project_commands import opened

if TYPE_CHECKING:
    from ..model.review.contest import Contest

_MUCH_FASTER = 0.7  # of the best one's time; two timings of one model differ by less


class Entrant(NamedTuple):
    name: str
    preset: Preset
    how: str  # to take it


def compare(
    files: Annotated[list[Path] | None, Argument(metavar="[FILE...]", help="Labelled files, or folders.")] = None,
    project: Annotated[str | None, Option(help="A project's number or full name, in place of files.")] = None,
    preset: Annotated[list[str] | None, Option(help="A built-in preset or a TOML file. May be repeated.")] = None,
    encoder: Annotated[
        list[str] | None, Option(help="A Hugging Face model to try as the default preset's encoder. May be repeated.")
    ] = None,
    as_json: options.Json = False,
    data_dir: options.DataDir = None,
    device: options.Device = None,
    cache: options.Cache = None,
    format_: options.Format = None,
    text_field: options.TextField = None,
    columns: options.Columns = None,
) -> None:
    """Find out which of several presets or encoders learns your annotations best.

    Each is trained three to six times, on a part of the texts, and scored on the
    rest. Only spans are scored. A model that learns from all the texts will do a
    little better. A project is not changed.
    """
    if bool(files) == (project is not None):
        raise PyramidError("give either files or --project")
    if cache and not files:
        raise PyramidError("--cache is only for files, as `forget` could not erase a project's texts from it")
    settings = load_settings(data_dir=data_dir, device=device)
    server = None if files else settings
    entrants = [_preset(name, server) for name in preset or ()] + [_encoder(name, server) for name in encoder or ()]
    if len(entrants) < 2:
        raise PyramidError("name at least two to compare, such as --preset default --preset multilingual")
    if files:
        documents = read_documents(files, Hints(format_, text_field, columns), "train")
    else:
        documents = _of_a_project(str(project), data_dir)

    from ..model.encoders.choice import choose_preset
    from ..model.review.contest import hold_contest

    verdicts = [choose_preset(each.preset, (text.text for text in documents), settings.device) for each in entrants]
    if all(each.is_unfit for each in verdicts):
        tell(f"warning: {verdicts[0].note}")
    with tempfile.TemporaryDirectory(prefix="pyramid-") as folder, progress_bars() as progress:
        presets = [each.preset for each in entrants]
        contest = hold_contest(documents, presets, settings.device, Cache(cache or Path(folder)), progress)
    standings, advice = (
        [*zip((each.name for each in entrants), contest.standings, strict=True)],
        _advice(entrants, contest),
    )
    if as_json:
        models = [
            {"name": name} | each._asdict() | {"clearly_worse": each.is_clearly_worse} for name, each in standings
        ]
        print(
            json.dumps(
                {"texts": contest.texts, "models": models, "best": entrants[contest.best].name, "advice": advice}
            )
        )
        return
    rows = []
    for at, (name, each) in enumerate(standings):
        difference = f"{each.difference:+.3f}", "{:+.3f} to {:+.3f}".format(*each.difference_interval)
        time = f"{1000 * each.seconds_per_text:,.0f} ms"
        rows.append([name, f"{each.f1:.3f}", *(("-", "-") if at == contest.best else difference), time])
    print_table(["Model", "F1", "Against the best", "95% interval", "Time for a text"], rows)
    for line in ("", *advice):
        say(line)


def _preset(name: str, server: Settings | None) -> Entrant:
    if server is None:
        return Entrant(name, load_preset(name), f"give `train` the flag --preset {shlex.quote(name)}")
    if path := (presets_in() | presets_in(server.data_dir / "presets")).get(name):
        return Entrant(name, load_preset(str(path)), _in_the_extra_params(name))
    return Entrant(
        name, load_preset(name), _with_a_file(f"base = {_quoted(str(Path(name).expanduser().resolve()))}", server)
    )


def _encoder(name: str, server: Settings | None) -> Entrant:
    if not name:
        raise PyramidError("--encoder needs a model's name or folder")
    place = str(path.resolve()) if (path := Path(name).expanduser()).exists() else name
    preset = load_preset("default").model_copy(update={"encoders": [place]})
    return Entrant(name, preset, _with_a_file(f"encoders = [{_quoted(place)}]", server))


def _quoted(text: str) -> str:
    """As TOML has it."""
    return json.dumps(text, ensure_ascii=False)


def _with_a_file(line: str, server: Settings | None) -> str:
    if server is None:
        return f"write `{line}` in a new file best.toml, and give `train` the flag --preset best.toml"
    folder = f"the folder {server.data_dir / 'presets'} (make it if need be)"
    return f"write `{line}` in a new file best.toml in {folder}, and {_in_the_extra_params('best')}"


def _in_the_extra_params(name: str) -> str:
    return f'put "preset": "{name}" in the extra params of the project\'s model in Label Studio'


def _of_a_project(name: str, data_dir: Path | None) -> list[Document]:
    """The texts whose annotations are trusted, apart from those of its test set."""
    from ..backend.projects.curation import curation_of, evidence_of
    from ..backend.projects.schema import LabelSchema
    from ..backend.store import ProjectRow, labelled_tasks, queries

    with opened(name, data_dir) as (_, database, key), database.read() as session:
        project = session.get_one(ProjectRow, key)
        texts, evidence = LabelSchema.of(project).read(labelled_tasks(session, key)), evidence_of(project)
        is_test = curation_of(project).is_test
        if queries.base_of(session, key, project.version):
            cure = "`rollback --to v0` and then `rollback --release`"
            tell(f"warning: the project builds on an imported model, so it takes another preset only after {cure}")
    return [each for text in texts if (each := text.merged(evidence)).weight == 1 and not is_test(each.text)]


def _advice(entrants: list[Entrant], contest: "Contest") -> list[str]:
    pairs = [*zip(entrants, contest.standings, strict=True)]
    best, lead = pairs.pop(contest.best)
    if not lead.f1:
        return [f"None of them found a right span in these {contest.texts:,} texts: compare again when there are more."]
    close = [(each.name, standing) for each, standing in pairs if not standing.is_clearly_worse]
    if not close:
        return [
            f"{best.name} is clearly the best of those named, on these {contest.texts:,} texts.",
            f"To take it, {best.how}.",
        ]
    names = " or ".join(name for name, _ in close)
    lines = [f"These {contest.texts:,} texts cannot tell {best.name} apart from {names}."]
    lines += [f"{each.name} is clearly worse." for each, standing in pairs if standing.is_clearly_worse]
    for name, each in close:
        if (share := each.seconds_per_text / lead.seconds_per_text) < _MUCH_FASTER:
            loss = -each.difference_interval[0]
            lines.append(f"{name} takes {share:.0%} of the time, and its F1 may be up to {loss:.3f} lower.")
    return [*lines, f"None did better than {best.name}. To take it, {best.how}."]
