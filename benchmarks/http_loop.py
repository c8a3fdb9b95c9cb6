"""The loop over HTTP alone, from a first start: F1 after 200 annotations, and response times while the job runs.

The backend gets no Label Studio token, and an empty Hugging Face folder, so its first job downloads the encoder.
Exits with 1 if the F1 is too low, or if a call takes more than half of the time that Label Studio allows.
"""

import argparse
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from demo import servers
from pyramid_ner.cli.file_commands import read_documents
from pyramid_ner.model.text.scores import Evaluation, evaluate
from pyramid_ner.model.text.spans import Document

from .studio import Studio

F1_TARGET = 0.53
LIMITS = {"/health": 1.0, "/setup": 3.0, "/webhook": 1.0}  # Label Studio's, in seconds
WELL_INSIDE = 0.5  # of the limit
_GIVE_UP_SECONDS = 1800


def run(train: list[Document], test: list[Document]) -> tuple[Evaluation, dict[str, list[float]], float]:
    """The scores, the seconds that each call took up to the end of training, and the seconds until the model."""
    labels = sorted({span.label for document in train + test for span in document.spans})
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.backend(
            Path(folder, "data"), servers.free_port(), variables={"HF_HOME": folder, "HF_HUB_CACHE": f"{folder}/hub"}
        ) as server,
    ):
        studio = Studio(server.wait_until_up().url, "1.1767225600", labels)
        seconds = studio.seconds
        studio.setup()
        for number, document in enumerate(train, 1):
            studio.annotate(number, document)
        studio.event("START_TRAINING")
        began = time.monotonic()
        while (status := studio.status())["state"] != "idle":
            if status["state"] == "failed" or time.monotonic() - began > _GIVE_UP_SECONDS:
                sys.exit(f"No model: {status}")
            # A skip is stored like any annotation, but does not change what is being learned.
            studio.setup()
            studio.annotate(len(seconds["/webhook"]) + 1, train[0], skipped=True)
            time.sleep(0.05)
        waited = time.monotonic() - began
        return evaluate(test, studio.predict(test)), seconds, waited


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with train.jsonl and test.jsonl")
    parser.add_argument("--sentences", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="for the choice of sentences")
    arguments = parser.parse_args()
    train = random.Random(arguments.seed).sample(
        read_documents([arguments.corpus / "train.jsonl"]), arguments.sentences
    )
    scores, seconds, waited = run(train, read_documents([arguments.corpus / "test.jsonl"]))

    overall = scores.overall
    print(f"Precision {overall.precision:.3f}, recall {overall.recall:.3f}, F1 {overall.f1:.3f} (target {F1_TARGET})")
    print(f"Recall of nested spans {scores.nested_recall or 0:.3f}")
    print(f"Start Training to the first model, with the download: {waited:.0f} s")
    for path, limit in LIMITS.items():
        median, slowest = statistics.median(seconds[path]) * 1000, max(seconds[path]) * 1000
        print(
            f"{path}: {len(seconds[path])} calls, median {median:.0f} ms, slowest {slowest:.0f} ms, limit {limit:.0f} s"
        )
    in_time = all(max(seconds[path]) < WELL_INSIDE * limit for path, limit in LIMITS.items())
    sys.exit(not (overall.f1 >= F1_TARGET and scores.nested_recall and in_time))


if __name__ == "__main__":
    main()
