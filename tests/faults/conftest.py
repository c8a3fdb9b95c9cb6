import pytest

from tests.services import Postgres, Redis


@pytest.fixture
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


@pytest.fixture
def quick_preset(preset_file, tmp_path):
    (tmp_path / "quick.toml").write_text(f'base = "{preset_file}"\nsteps = 15')
    return str(tmp_path / "quick.toml")
