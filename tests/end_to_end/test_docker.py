"""What can be checked of `docker/` without an engine."""

import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
import yaml

from demo.servers import free_port
from pyramid_ner.backend.projects.job_kinds import JobKind
from pyramid_ner.backend.settings import Settings
from tests.commands import output, run
from tests.needs import ROOT

TEXT = (ROOT / "docker/compose.yaml").read_text()
SERVICES = yaml.safe_load(TEXT)["services"]


def test_ports_are_on_loopback_and_label_studio_can_call_the_backend():
    assert [
        port for each in SERVICES.values() for port in each.get("ports", []) if not port.startswith("127.0.0.1:")
    ] == []
    studio = SERVICES["label-studio"]["environment"]
    assert studio["ML_BLOCK_LOCAL_IP"] == studio["SSRF_PROTECTION_ENABLED"] == "false"
    assert "." in SERVICES["backend"]["networks"]["default"]["aliases"][0]


def test_every_variable_given_to_the_backend_is_a_setting():
    known = {field.validation_alias or f"PYRAMID_{name.upper()}" for name, field in Settings.model_fields.items()}
    assert SERVICES["backend"]["environment"].keys() - known == {"PGPASSWORD", "OPENAI_BASE_URL", "OPENAI_API_KEY"}


def test_no_secret_has_a_default_and_the_script_makes_each_once(tmp_path):
    script = [shutil.copy(ROOT / "docker/make-secrets", tmp_path)]
    output("someone@example.com", program=script)
    made = dict(line.split("=") for line in (tmp_path / ".env").read_text().splitlines())
    assert set(re.findall(r"\$\{(\w+)(:?.)", TEXT)) == {(name, ":?") for name in made}
    assert len(set(made.values())) == len(made) and (tmp_path / ".env").stat().st_mode & 0o77 == 0
    assert run("other@example.com", program=script).returncode != 0


def test_health_check_tells_a_running_backend_from_none(backend):
    def passes(port):
        command = [sys.executable, ROOT / "docker/healthcheck.py"]
        return subprocess.run(command, env={"PYRAMID_PORT": str(port)}, capture_output=True).returncode == 0

    with backend.listening() as url:
        assert passes(url.rpartition(":")[2]) and not passes(free_port())


def test_cpu_and_gpu_builds_have_names_of_their_own():
    gpu = yaml.safe_load((ROOT / "docker/compose.gpu.yaml").read_text())["services"]
    assert len({each[name]["image"] for each in (SERVICES, gpu) for name in ("backend", "worker", "long-worker")}) == 6


def test_workers_share_out_the_kinds_of_job():
    taken = [SERVICES[name]["command"][-1].split(",") for name in ("worker", "long-worker", "download-worker")]
    assert taken[0] == [kind for kind in JobKind if not kind.is_long] and taken[2] == [JobKind.DELIVER]
    assert [kind for each in taken for kind in each] == list(JobKind)


def test_image_works_in_its_users_own_folder():
    dockerfile = (ROOT / "docker/Dockerfile").read_text()
    assert "useradd --create-home --uid 10001 pyramid" in dockerfile and "\nWORKDIR /home/pyramid\n" in dockerfile


@pytest.mark.parametrize(
    ("build", "asked"),
    [(["cpu", ""], "--torch-backend cpu"), (["cpu", "MIRROR"], "--index-url MIRROR"), (["cuda"], None)],
)
def test_cpu_image_asks_for_the_small_torch_by_itself(tmp_path, build, asked):
    """`python`, `pip` and `uv` are stand-ins, which only note their arguments."""
    (tmp_path / "python").write_text(
        '#!/bin/sh\necho "$@" >> "$NOTES"\n'
        'case "$*" in "-m venv"*) install -D "$0" "$3/bin/pip";; *--target*) install -D "$0" "$4/bin/uv";; esac\n'
    )
    (tmp_path / "python").chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "NOTES": str(tmp_path / "notes")}
    output(ROOT, tmp_path / "venv", *build, program=[ROOT / "docker/install"], env=variables)
    for_torch = [line for line in (tmp_path / "notes").read_text().splitlines() if line.endswith(" torch")]
    assert [asked in line for line in for_torch] == [True] * bool(asked)
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"].keys()
    (installed,) = re.findall(r"\[(.*)\]$", (tmp_path / "notes").read_text())
    assert set(installed.split(",")) == extras - {"dev", "bench"}


def test_cuda_image_builds_no_kernels_as_it_has_no_compiler():
    assert "TORCH_DISABLE_NATIVE_JIT=1" in (ROOT / "docker/Dockerfile").read_text().partition("AS cuda")[2]


def test_scripts_keep_their_line_ends_in_a_checkout_on_windows():
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    listed = output("ls-files", "--stage", "--eol", program=["git"], cwd=ROOT).splitlines()
    scripts = [line for line in listed if line.startswith("100755")]
    assert scripts and all("eol=lf" in line for line in scripts)
