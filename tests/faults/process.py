"""What runs in each process of a test installation: the real command, with its waits shortened."""

import os
import signal
import sys
import time
from pathlib import Path

from transformers import AutoModel, AutoTokenizer, BertModel  # noqa: F401 (loaded once, before the forks)

from pyramid_ner.backend.store import database
from pyramid_ner.cli import server_commands
from pyramid_ner.cli.main import main
from pyramid_ner.model import constants
from pyramid_ner.model.runtime import folder
from pyramid_ner.pages import app  # noqa: F401
from pyramid_ner.workers import loop  # noqa: F401
from pyramid_ner.workers.runner import Runner

LEASE_SECONDS = 3


def run(arguments, variables, notes):
    """`notes` is a folder for the log, the times of jobs, and the file that orders a death in mid-save."""
    log = os.open(Path(notes, "log"), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.dup2(log, 1), os.dup2(log, 2)
    os.environ.update(variables)
    constants.LEASE_SECONDS, constants.RETRY_SECONDS = LEASE_SECONDS, (0.3, 1)
    constants.QUIET_SECONDS, constants.LONGEST_WAIT_SECONDS, database._IDLE_WRITER_SECONDS = 0.2, 0.5, 2
    constants.WORDS_TO_REFINE, constants.UNLABELLED_WORDS, constants.TEACHERS = 50, (50, 1000), 1
    constants.REVIEW_SECONDS, constants.QUEUE_TASKS, constants.LOW_QUEUE_TASKS = 20, 5, 2
    constants.WARM_FEWEST_STEPS, constants.SPANS_TO_REVIEW = 10, 5
    server_commands._LOWEST_PRIORITY = server_commands._WORKER_NICENESS = 0  # or busy cores outlast so short a lease
    write, work = folder._write, Runner._work

    def write_or_die(path, content):
        try:
            Path(notes, "die-in-save").unlink()
        except FileNotFoundError:
            return write(path, content)
        write(path, content[: len(content) // 2])
        os.kill(os.getpid(), signal.SIGKILL)

    def noted_work(runner, job):
        def note(what):
            with Path(notes, "jobs").open("a") as file:
                print(time.time(), os.getpid(), job.lease.project, job.lease.kind, what, file=file)

        note("began")
        try:
            return work(runner, job)
        finally:
            note("ended")

    folder._write, Runner._work = write_or_die, noted_work
    sys.argv[1:] = arguments
    main()
