"""The formats that are written. To add one, write its module in this folder and give it an entry here."""

from ..labelstudio import write_tasks
from . import jsonl

WRITERS = {"jsonl": jsonl.write, "label-studio": write_tasks.write}
