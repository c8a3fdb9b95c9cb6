import ast
import re
import tomllib
from importlib.metadata import metadata

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from tests.needs import ROOT

LAYERS = ["model", "backend", "formats", "workers", "pages", "cli"]
# Each folder may import only those before it in its row.
FOLDERS = {
    "": " ".join(LAYERS),
    "model": "text scoring linking presets encoders network runtime training suggest learning review",
    "backend": "labelstudio store projects delivery doctor web",
}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def sources(folder=None):
    return [path for each in ([folder] if folder else LAYERS) for path in (ROOT / each).rglob("*.py")]


def imports(path):
    """Dotted names, with relative ones counted from the project's root."""
    package = path.relative_to(ROOT).parent.parts
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            yield from (".".join(filter(None, [*base, node.module, alias.name])) for alias in node.names)


def importing(folder, forbidden):
    starts = tuple(f"{name}." for name in forbidden)
    return [(path, name) for path in sources(folder) for name in imports(path) if f"{name}.".startswith(starts)]


@pytest.mark.parametrize("parent", FOLDERS)
def test_imports_run_one_way(parent):
    row = [f"{parent}.{name}".lstrip(".") for name in FOLDERS[parent].split()]
    if parent:
        assert {f"{parent}.{path.parent.name}" for path in (ROOT / parent).glob("*/__init__.py")} == set(row)
    for index, name in enumerate(row):
        assert importing(name.replace(".", "/"), [*row[index + 1 :], "pyramid_ner", "demo"]) == []


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [("model", "flask redis rq sqlalchemy"), ("model/text", "torch"), ("workers", "flask")],
)
def test_folder_keeps_clear_of_what_is_not_its_job(folder, forbidden):
    assert importing(folder, forbidden.split()) == []


def test_only_the_store_writes_queries():
    found = importing(None, [f"sqlalchemy.{name}" for name in ("select", "insert", "update", "delete", "text")])
    assert {path.relative_to(ROOT).parts[:2] for path, _ in found} == {("backend", "store")}


def test_only_labelstudio_folders_know_label_studios_json():
    key = re.compile(r'"(result|from_name|to_name|data|was_cancelled|completed_by)"(\]|:|\)| in)')
    assert {path.parent.name for path in sources() if key.search(path.read_text())} == {"labelstudio"}


def test_docs_name_only_files_and_headings_that_exist():
    """MkDocs checks the links between the manual's own pages."""
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        text = page.read_text()
        for path in re.findall(rf"`((?:{'|'.join([*LAYERS, 'tests'])})/[\w/.]*)`", text):
            assert (ROOT / path).exists(), (page, path)
        for file, heading in re.findall(r"\]\((docs/[^)#]*)#?([^)]*)\)", text):
            titles = re.findall(r"^#+ (.*)", (ROOT / file).read_text(), re.MULTILINE) if heading else []
            anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
            assert (ROOT / file).exists() and heading in ("", *anchors), (page, file, heading)


def test_every_source_folder_is_packaged():
    folders = {path.parent.relative_to(ROOT) for layer in LAYERS for path in (ROOT / layer).rglob("*.py")}
    assert {".".join(["pyramid_ner", *each.parts]) for each in folders} == set(
        PROJECT["tool"]["setuptools"]["packages"]
    )


def test_requirements_pin_what_pyproject_asks_for_and_no_cuda_package():
    lines = (ROOT / "requirements.txt").read_text().splitlines()[1:]
    pins = {canonicalize_name(name): version for name, version in (line.split("==") for line in lines)}
    wanted = PROJECT["project"]["dependencies"] + PROJECT["project"]["optional-dependencies"]["flair"]
    for requirement in map(Requirement, wanted):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier
    assert not [name for name in pins if name.startswith(("nvidia", "cuda", "triton"))]


def test_pinned_packages_install_on_the_oldest_python_that_the_project_allows():
    oldest = PROJECT["project"]["requires-python"].removeprefix(">=")
    names = (line.partition("==")[0] for line in (ROOT / "requirements.txt").read_text().splitlines()[1:])
    assert [name for name in names if oldest not in SpecifierSet(metadata(name).get("Requires-Python", ""))] == []
