"""Every setting of a running backend, with its default."""

import os
import re
from pathlib import Path
from typing import Any, Self

from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from ..model.cache import Cache
from ..model.errors import PyramidError, explain
from ..model.presets import Preset, load_preset, presets_in
from .labelstudio.config import ConfigError
from .projects.job_kinds import JobKind

_PREFIX = "PYRAMID_"


class Settings(BaseSettings):
    """Read from `PYRAMID_*` variables, except those that Label Studio users know by another name."""

    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(9090, ge=1, le=65535)
    no_auth: bool = False
    data_dir: Path = Path("~/.pyramid-ner")
    preset: str | None = None  # with none, it is chosen by the language of the texts
    device: str = "auto"
    workers: int = Field(1, ge=0)
    jobs: str = ",".join(JobKind)
    allowed_hosts: str = ""
    cache_gb: float = Field(5, ge=0, allow_inf_nan=False)
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None

    label_studio_url: str | None = Field(None, validation_alias="LABEL_STUDIO_URL")
    label_studio_public_url: str | None = Field(None, pattern=r"^https?://")
    label_studio_api_key: SecretStr | None = Field(None, validation_alias="LABEL_STUDIO_API_KEY")
    basic_auth_user: str | None = Field(None, validation_alias="BASIC_AUTH_USER")
    basic_auth_pass: SecretStr | None = Field(None, validation_alias="BASIC_AUTH_PASS")

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return Path(os.path.expanduser(folder)).resolve()  # noqa: PTH111 (`Path.expanduser` raises for an unknown user)

    @field_validator("jobs")
    @classmethod
    def _known_kinds(cls, names: str) -> str:
        if unknown := [name for name in names.split(",") if name not in list(JobKind)]:
            raise ValueError(f"{unknown[0]!r} is no kind of job: list those to take, from {','.join(JobKind)}")
        return names

    @model_validator(mode="after")
    def _credentials_are_whole(self) -> Self:
        if (self.basic_auth_user is None) != (self.basic_auth_pass is None):
            raise ValueError("set both BASIC_AUTH_USER and BASIC_AUTH_PASS, or neither")
        if ":" in (self.basic_auth_user or ""):
            raise ValueError("BASIC_AUTH_USER cannot contain a colon")
        return self

    @property
    def job_kinds(self) -> list[JobKind]:
        return [kind for kind in JobKind if kind in self.jobs.split(",")]

    @property
    def credentials(self) -> tuple[str, str] | None:
        if self.basic_auth_user is None or self.basic_auth_pass is None:
            return None
        return self.basic_auth_user, self.basic_auth_pass.get_secret_value()

    @property
    def label_studio(self) -> tuple[str, str] | None:
        """Label Studio's address and token, if both are set."""
        if self.label_studio_url is None or self.label_studio_api_key is None:
            return None
        return self.label_studio_url, self.label_studio_api_key.get_secret_value()

    @property
    def cache(self) -> Cache:
        return Cache(self.data_dir / "cache")

    def locate(self, encoder: str) -> str:
        """Where an encoder is now, if it lay inside a data folder that has since been moved here."""
        if (path := Path(encoder)).is_absolute() and not path.exists():
            tails = (self.data_dir.joinpath(*path.parts[start:]) for start in range(1, len(path.parts)))
            return str(next((tail for tail in tails if tail.exists()), path))
        return encoder

    def models_dir(self, project: str) -> Path:
        return self.data_dir / "models" / project

    def downloads_dir(self, project: str) -> Path:
        return self.data_dir / "downloads" / project

    def version_dir(self, project: str, number: int) -> Path:
        return self.models_dir(project) / version_name(number)

    def project_preset(self, name: str | None) -> Preset | None:
        """The preset that a project names, which is built in or in the data folder; or else the server's, if any."""
        choices = presets_in() | presets_in(self.data_dir / "presets")
        if name and name not in choices:
            raise ConfigError(f"the extra params name the preset {name!r}: choose one of {', '.join(choices)}")
        named = str(choices[name]) if name else self.preset
        return load_preset(named) if named else None

    def as_environment(self) -> dict[str, str]:
        """Variables that give a child process these settings."""
        names = {name: each.validation_alias or _PREFIX + name.upper() for name, each in Settings.model_fields.items()}
        plain = {name: value.get_secret_value() if isinstance(value, SecretStr) else value for name, value in self}
        return {str(names[name]): str(value) for name, value in plain.items() if value is not None}


def version_name(number: int) -> str:
    return f"v{number}"


def unreached_name(number: int) -> str:
    """The version of an empty prediction for a task that was not reached in time."""
    return f"{version_name(number)}-unread"


def is_unreached(model_version: str | None) -> bool:
    return bool(re.fullmatch(r"v[0-9]+-unread", model_version or ""))


def load_settings(**flags: Any) -> Settings:
    """The environment, overridden by the flags that were given."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        raise PyramidError(f"bad setting: {explain(error)}") from None
