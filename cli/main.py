"""The command table, and errors as one sentence."""

import os
import sys

import typer

from ..model.errors import PyramidError
from . import (
    compare_command,
    convert_command,
    decide_command,
    model_commands,
    predict_command,
    project_commands,
    report_command,
    review_commands,
    server_commands,
    setup_commands,
    simulate_command,
    source_commands,
)
from .console import printable

app = typer.Typer(
    name="pyramid-ner",
    help="Suggest nested named entities in Label Studio, and learn from the corrections.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    server_commands.serve,
    server_commands.worker,
    setup_commands.connect,
    setup_commands.disconnect,
    setup_commands.doctor,
    project_commands.status,
    review_commands.review,
    decide_command.decide,
    review_commands.test_set,
    project_commands.rollback,
    source_commands.start_from,
    source_commands.sources,
    project_commands.export,
    report_command.report,
    project_commands.forget,
    model_commands.train,
    model_commands.evaluate,
    compare_command.compare,
    predict_command.predict,
    convert_command.convert,
    simulate_command.simulate,
):
    app.command()(command)


def main() -> None:
    # It would warn at each load about the heads that an encoder is published with, which we do not use.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        app(prog_name="pyramid-ner")
    except PyramidError as error:
        sys.exit(printable(f"error: {error}"))
    except OSError as error:
        sys.exit(printable(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"))
