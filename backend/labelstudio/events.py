"""Webhook bodies as events."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator

from .messages import AnnotatedTask, Annotation, MessageError, Numbered, Project, Task, parse

_OneOrMany = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


@dataclass
class Event:
    """What one webhook says has happened in a project."""

    project: Project
    annotated: list[AnnotatedTask] = field(default_factory=list)
    deleted_annotations: list[int] = field(default_factory=list)
    deleted_tasks: list[int] = field(default_factory=list)
    imported_tasks: bool = False  # their annotations are not in the body, and have to be fetched
    start_training: bool = False
    project_updated: bool = False


class _Action(BaseModel):
    action: str


class _InProject(BaseModel):
    project: Project


class _Annotated(_InProject):
    annotation: Annotated[list[Annotation], _OneOrMany]
    task: Annotated[list[Task], _OneOrMany]


class _AnnotationsDeleted(_InProject):
    annotations: list[Numbered]


class _Tasks(_InProject):
    tasks: list[Task]


def parse_event(body: Any) -> Event | None:
    """None for an action that does not concern us: Label Studio sends all of its actions to a backend."""
    match parse(_Action, body).action:
        case "ANNOTATION_CREATED" | "ANNOTATIONS_CREATED" | "ANNOTATION_UPDATED":
            annotated = parse(_Annotated, body)
            return Event(annotated.project, annotated=_pair(annotated.task, annotated.annotation))
        case "ANNOTATIONS_DELETED":
            deleted = parse(_AnnotationsDeleted, body)
            return Event(deleted.project, deleted_annotations=[annotation.id for annotation in deleted.annotations])
        case "TASKS_DELETED":
            gone = parse(_Tasks, body)
            return Event(gone.project, deleted_tasks=[task.id for task in gone.tasks])
        case "TASKS_CREATED":
            return Event(parse(_Tasks, body).project, imported_tasks=True)
        case "PROJECT_UPDATED":
            return Event(parse(_InProject, body).project, project_updated=True)
        case "START_TRAINING":
            return Event(parse(_InProject, body).project, start_training=True)
    return None


def _pair(tasks: list[Task], annotations: list[Annotation]) -> list[AnnotatedTask]:
    paired = {task.id: AnnotatedTask(**dict(task), annotations=[]) for task in tasks}
    for annotation in annotations:
        task_id = tasks[0].id if annotation.task is None and len(tasks) == 1 else annotation.task
        if task_id not in paired:
            raise MessageError(f"annotation {annotation.id} came without its task")
        paired[task_id].annotations.append(annotation)
    return list(paired.values())
