import ast
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.needs import ROOT

LAYERS = ["model", "backend", "formats", "workers", "cli"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def imports(path):
    package = path.relative_to(ROOT).parent.parts
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            yield [*base, *(node.module or node.names[0].name).split(".")][0]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    forbidden = {*LAYERS[LAYERS.index(layer) + 1 :], "pyramid_ner", "demo"}
    if layer == "model":
        forbidden |= {"flask", "redis", "rq", "sqlalchemy"}
    assert [(path, name) for path in (ROOT / layer).rglob("*.py") for name in imports(path) if name in forbidden] == []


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
