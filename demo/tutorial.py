"""Start a Label Studio with no project, and write the files that docs/tutorial.md uses."""

import json
import shlex
import shutil
import time
from pathlib import Path

from pyramid_ner.backend.labelstudio.client import LabelStudio

from . import servers
from .project import CONFIG, GLOSSARY, LABELLED, annotators, as_tasks, samples
from .running import login_in, until_stopped, write_privately


def run(folder: Path) -> None:
    login = login_in(folder)
    print("Starting Label Studio. The first start takes a minute or two.", flush=True)
    with servers.label_studio(folder / "label-studio", servers.free_port(8080), login) as site:
        with LabelStudio(site.wait_until_up().url, login.token) as studio:
            tasks = as_tasks(studio, samples(), LABELLED, CONFIG, annotators())
        (folder / "tasks.json").write_text(json.dumps(tasks, indent=1))
        (folder / "config.xml").write_text(CONFIG + "\n")
        shutil.copy(GLOSSARY, folder)
        variables = {
            "LABEL_STUDIO_URL": site.url,
            "LABEL_STUDIO_API_KEY": login.token,
            "PYRAMID_DATA_DIR": str(folder / "backend"),
        }
        lines = (f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
        write_privately(folder / "variables", "".join(lines))
        print(
            f"\nOpen      {site.url}\nEmail     {login.email}\nPassword  {login.password}\n\n"
            f"The tutorial's files are in {folder}. Ctrl-C stops Label Studio.",
            flush=True,
        )
        while True:
            site.check_alive()
            time.sleep(1)


if __name__ == "__main__":
    until_stopped(lambda: run(Path("tutorial").resolve()))
