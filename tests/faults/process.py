"""What runs in each process of a test installation: the real command, with its waits shortened."""

import os
import signal
import sys
import time
from pathlib import Path

from transformers import AutoModel, AutoTokenizer, BertModel  # noqa: F401 (loaded once, before the forks)

from pyramid_ner.backend.store import database
from pyramid_ner.backend.web import app  # noqa: F401
from pyramid_ner.cli.main import main
from pyramid_ner.model import constants
from pyramid_ner.model.runtime import folder
from pyramid_ner.workers import loop  # noqa: F401
from pyramid_ner.workers.jobs import train

LEASE_SECONDS = 3


def run(arguments, variables, notes):
    """`notes` is a folder for the log, the times of trainings, and the file that orders a death in mid-save."""
    log = os.open(Path(notes, "log"), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.dup2(log, 1), os.dup2(log, 2)
    os.environ.update(variables)
    constants.LEASE_SECONDS, constants.RETRY_SECONDS = LEASE_SECONDS, (0.3, 1)
    constants.QUIET_SECONDS, constants.LONGEST_WAIT_SECONDS, database._IDLE_WRITER_SECONDS = 0.2, 0.5, 2
    write, real_train = folder._write, train.run

    def write_or_die(path, content):
        try:
            Path(notes, "die-in-save").unlink()
        except FileNotFoundError:
            return write(path, content)
        write(path, content[: len(content) // 2])
        os.kill(os.getpid(), signal.SIGKILL)

    def noted_train(job):
        def note(what):
            with Path(notes, "trainings").open("a") as file:
                print(time.time(), os.getpid(), job.lease.project, what, file=file)

        note("began")
        try:
            return real_train(job)
        finally:
            note("ended")

    folder._write, train.run = write_or_die, noted_train
    sys.argv[1:] = arguments
    main()
