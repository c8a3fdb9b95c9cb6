"""`start-from` and `sources`: what a project suggests from, besides its own annotations."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from ..formats.hints import Hints
from ..formats.sources import Labels
from ..formats.vocabulary import is_vocabulary, read_vocabulary
from ..model import constants
from ..model.errors import PyramidError
from ..model.suggest.catalogue import Kind, Spec
from . import options, source_options
from .console import print_table, say, tell, warn
from .project_commands import Project, opened
from .source_options import SourceFlags


def start_from(
    project: Project,
    model: Annotated[
        str | None, Option(help="A pyramid-ner model folder, a Hugging Face token classifier, or a GLiNER model.")
    ] = None,
    phrases: source_options.Phrases = None,
    patterns: source_options.Patterns = None,
    vocabulary: source_options.Vocabulary = None,
    examples: source_options.Examples = None,
    from_project: Annotated[str | None, Option(help="Another project whose annotations to train on too.")] = None,
    llm: source_options.Llm = None,
    budget: source_options.Budget = constants.LLM_BUDGET,
    predictions: Annotated[
        bool, Option("--predictions", help="Use imported predictions again after you have removed them.")
    ] = False,
    ignore_case: source_options.IgnoreCase = False,
    pairs: source_options.Map = None,
    data_dir: options.DataDir = None,
    format_: options.Format = None,
    text_field: options.TextField = None,
    columns: options.Columns = None,
) -> None:
    """Give a project sources of suggestions: a glossary, patterns, a vocabulary, a model, an LLM or labelled texts.

    A model or an LLM is no longer asked once the project's own model does as
    well. Repeat the command to have it asked again.
    """
    from ..backend.projects import borrowing, sources
    from ..backend.projects.events import changing
    from ..backend.projects.imported_model import import_model
    from ..backend.projects.schema import LabelSchema
    from ..backend.projects.vocabulary import set_vocabulary
    from ..backend.settings import version_name
    from ..backend.store import ProjectRow, queries
    from ..backend.store.sources import sources_of

    if not (model or phrases or patterns or vocabulary or examples or from_project or llm or predictions):
        options = "--model, --phrases, --patterns, --vocabulary, --examples, --from-project, --llm or --predictions"
        raise PyramidError(f"give {options}")
    if pairs and not (model or phrases or patterns or examples or from_project):
        raise PyramidError("--map does nothing here: an LLM is told the labels, and predictions take a label_map")
    vocabularies = [*filter(is_vocabulary, phrases or ()), *filter(None, [vocabulary])]
    if vocabularies[1:]:
        raise PyramidError(
            f"a project has one vocabulary, and {' and '.join(map(str, vocabularies))} each list concepts"
        )
    phrases = [path for path in phrases or () if path not in vocabularies]
    ours = Path(model) if model and _is_ours(Path(model)) else None
    hints = Hints(format_, text_field, columns)
    flags = SourceFlags(None if ours else model, phrases, patterns, examples, llm, ignore_case, budget, hints)
    with opened(project, data_dir) as (settings, database, key):
        with database.read() as session:
            schema = LabelSchema.of(session.get_one(ProjectRow, key))
            labels = Labels.of_project(schema, warn).with_map(pairs)
            new: list[tuple[Spec, object]] = [(sources.PREDICTIONS, None)] * predictions
            if from_project:
                if (other := queries.find_project(session, from_project)).key == key:
                    raise PyramidError("a project cannot borrow from itself")
                names = labels.shared(LabelSchema.of(other).labels, f"project {other.key}")
                name, size = f"project-{other.label_studio_id}", len(borrowing.documents_of(session, other))
                new.append((Spec(name=name, kind=Kind.PROJECT, model=other.key, labels=names, size=size), None))
        new += flags.described(labels)
        for path in vocabularies:
            for warning in set_vocabulary(database, key, path.name, concepts := read_vocabulary(path)):
                tell(f"warning: {warning}")
            replacing = ", in place of its earlier vocabulary" if schema.vocabulary else ""
            say(f"Project {key} links spans to the {len(concepts):,} concepts of {path.name}{replacing}.")
        if ours:
            number, unused = import_model(settings, database, key, ours, labels.name)
            if unused:
                tell(f"warning: the labeling config lacks the model's labels {', '.join(unused)}")
            say(f"Project {key} has {model} as {version_name(number)}.")
        with changing(database, key) as (session, locked):
            earlier = {row.name for row in sources_of(session, key)} - {Kind.LLM, Kind.PREDICTIONS}
            for spec, content in new:
                sources.add(session, locked, spec, content)
    for spec, _ in new:
        replacing = ", in place of the earlier source of that name" if spec.name in earlier else ""
        say(f"Project {key} {_what_it_does(spec)}{replacing}.")


def _is_ours(folder: Path) -> bool:
    """A folder that is no Hugging Face model is taken for ours, so that a damaged one is named as such."""
    if folder.exists():
        return not any((folder / name).exists() for name in ("config.json", "gliner_config.json"))
    return folder.is_absolute() or len(folder.parts) > 2


def _what_it_does(spec: Spec) -> str:
    plural = "s" * (spec.size != 1)
    return {
        Kind.PHRASES: f"knows {spec.size} phrase{plural} from {spec.name}",
        Kind.PATTERNS: f"knows {spec.size} pattern{plural} from {spec.name}",
        Kind.EXAMPLES: f"also trains on the {spec.size} text{plural} of {spec.name}",
        Kind.PROJECT: f"also trains on the annotations of project {spec.model}",
        Kind.PREDICTIONS: "uses imported predictions",
        Kind.LLM: f"will send its task texts, labels and instructions to {spec.address}, for {spec.model}, in up to "
        f"{spec.budget:,} calls. `serve` and its workers need OPENAI_BASE_URL and OPENAI_API_KEY too",
    }.get(spec.kind, f"suggests from {spec.name}")


def sources(
    project: Project,
    remove: Annotated[str | None, Option(metavar="NAME", help="Remove this source, and all that it has found.")] = None,
    as_json: options.Json = False,
    data_dir: options.DataDir = None,
) -> None:
    """Show a project's sources, each with how often annotators kept its spans."""
    from ..backend.projects import sources as stored
    from ..backend.projects.events import changing
    from ..backend.store import ProjectRow
    from .report import sources_table

    with opened(project, data_dir) as (_, database, key):
        if remove:
            with changing(database, key) as (session, locked):
                stored.remove(session, locked, remove)
            database.scrub()
            tell(f"Removed {remove}.")
        with database.read() as session:
            described = stored.describe(session, session.get_one(ProjectRow, key))
    if as_json:
        print(json.dumps(described))
    elif described:
        print_table(*sources_table(described, by_label=True))
    else:
        say(f"Project {key} has no sources: see `pyramid-ner start-from --help`.")
