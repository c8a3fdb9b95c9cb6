"""The JSON that Label Studio sends. Only the fields named here are kept, so its tokens go no further."""

import json
import math
import re
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError, field_validator

from ...model.errors import PyramidError, explain
from ...model.text import well_formed
from .. import limits

M = TypeVar("M", bound=BaseModel)

Id = Annotated[int, Field(ge=0, lt=2**63)]
Time = Annotated[datetime, AfterValidator(lambda time: time if time.tzinfo else time.replace(tzinfo=UTC))]
Storable = Annotated[str, AfterValidator(lambda text: well_formed(text).replace("\0", ""))]
ProjectKey = Annotated[str, Field(pattern=r"^[0-9]{1,19}\.[0-9]{1,19}$")]
"""A project's id and creation time, as in "3.1798172343". The time tells apart the projects of two installations."""

UserId = Annotated[Id | None, BeforeValidator(lambda user: user.get("id") if isinstance(user, dict) else user)]

RANKED_SAMPLING = "Uncertainty sampling"
is_our_name = re.compile(r"v[0-9]+(-[0-9]+)?").fullmatch  # for suggestions, as in "v3-57"
ERASED = "this project was erased from the backend"  # Label Studio quotes it, and `connect` looks for it


def project_id(key: str) -> int:
    return int(key.partition(".")[0])


def imported_results(predictions: Any) -> list[list[Any]]:
    """The results of those that are not ours, newest first."""
    rows = [each for each in (predictions if isinstance(predictions, list) else ()) if isinstance(each, dict)]
    results = ((str(each.get("model_version")), each.get("result")) for each in reversed(rows))
    return [result for version, result in results if isinstance(result, list) and not is_ours(version, result)]


def is_ours(version: str, result: list[Any]) -> bool:
    """Our regions say where they came from. Older ones are known by their ids and our names for versions."""
    is_named_as_ours = is_our_name(version) or version == "pyramid-ner"
    for region in result:
        match region:
            case {"meta": {"by": "pyramid-ner"}}:
                return True
            case {"id": str(id_)} if is_named_as_ours and re.fullmatch("[0-9a-f]{12}", id_):
                return True
    return False


class MessageError(PyramidError):
    """JSON that is not what Label Studio sends."""


def parse(kind: type[M], body: Any) -> M:
    try:
        return kind.model_validate(body)
    except ValidationError as error:
        raise MessageError(f"unexpected JSON: {explain(error)}") from None


class Numbered(BaseModel):
    id: Id


class Project(Numbered):
    created_at: Annotated[Time, Field(ge=datetime.fromtimestamp(0, UTC))]
    updated_at: Time | None = None
    title: Storable | None = None
    label_config: Storable | None = None
    sampling: Storable | None = None
    expert_instruction: Storable | None = None
    model_version: str | None = None
    task_number: Id | None = None

    @property
    def key(self) -> str:
        return f"{self.id}.{int(self.created_at.timestamp())}"


class User(Numbered):
    first_name: Storable | None = None
    last_name: Storable | None = None
    email: Storable | None = None

    @property
    def name(self) -> str:
        return " ".join(filter(None, [self.first_name, self.last_name])) or self.email or ""


class Annotation(Numbered):
    task: Id | None = None
    result: Annotated[list[Any], BeforeValidator(lambda result: result or [])] = []
    updated_at: Time | None = None
    completed_by: UserId = None
    updated_by: UserId = None
    was_cancelled: bool = False
    ground_truth: bool = False
    lead_time: float | None = None
    parent_prediction: Id | None = None
    last_action: Any = None  # set by Label Studio Enterprise

    @property
    def discarded(self) -> bool:
        """Whether the task was skipped, or a reviewer rejected the annotation."""
        return self.was_cancelled or self.last_action == "rejected"

    @property
    def seconds(self) -> float | None:
        return self.lead_time if self.lead_time and 0 < self.lead_time < math.inf else None

    @property
    def by_a_person(self) -> bool:
        """An import keeps any `lead_time` of its file, but has no `updated_by`. Old exports lack that key."""
        imported = self.updated_by is None and "updated_by" in self.model_fields_set
        return not (self.untouched or imported)

    @property
    def untouched(self) -> bool:
        """Whether nobody has submitted or updated it: it was imported, or made in bulk."""
        return self.lead_time is None and self.updated_by is None

    @property
    def unchecked(self) -> bool:
        """Whether it is a copy of a prediction that nobody has looked at."""
        return self.untouched and self.parent_prediction is not None


class Task(Numbered):
    data: Any = None
    updated_at: Time | None = None


class AnnotatedTask(Task):
    annotations: list[Annotation]


class Prediction(Numbered):
    task: Id | None = None
    model_version: str | None = None
    score: float | None = None
    result: Any = None


class OpenTask(Task):
    predictions: list[Prediction]

    @property
    def imported(self) -> list[list[Any]]:
        return imported_results([each.model_dump() for each in self.predictions])


class WholeTask(AnnotatedTask, OpenTask):
    """With its annotations and its predictions."""


T = TypeVar("T", bound=Task)


class TaskPage(BaseModel, Generic[T]):
    tasks: list[T]


class AboutProject(BaseModel):
    project: ProjectKey


class Setup(AboutProject):
    label_config: Storable = Field(alias="schema")
    # As typed, or as an object if it was set through the API. Left out, the options stay as they are.
    extra_params: Annotated[Storable, Field(max_length=limits.OPTIONS_CHARACTERS)] | None = None

    @field_validator("extra_params", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> str:
        return value if isinstance(value, str) else "" if value is None else json.dumps(value)


class Predict(AboutProject):
    label_config: Storable | None = None
    tasks: list[Any] = Field(max_length=limits.TASKS)  # checked one by one, so that a malformed task voids no other
    params: Any = None

    @property
    def asked(self) -> list[tuple[int | None, Any, list[list[Any]]]]:
        """Each task's id, if it has a proper one, its data, and the results of its predictions that are not ours."""
        tasks = (task if isinstance(task, dict) else {} for task in self.tasks)
        rows = ((task.get("id"), task.get("data"), imported_results(task.get("predictions"))) for task in tasks)
        return [(id_ if type(id_) is int and 0 <= id_ < 2**63 else None, data, old) for id_, data, old in rows]

    @property
    def drafted(self) -> list[Any]:
        """In interactive mode, the regions as the editor last saved them."""
        match self.tasks:
            case [{"drafts": [*_, {"result": list(result)}]}] | [{"annotations": [*_, {"result": list(result)}]}]:
                return result
        return []

    @property
    def drawn(self) -> list[Any]:
        """In interactive mode, the regions that have the same label as the one that was just touched."""
        match self.params:
            case {"context": {"result": list(result)}}:
                return result
        return []
