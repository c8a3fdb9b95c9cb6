"""Requests in the shape that Label Studio sends."""

from datetime import UTC, datetime

from demo.project import CONFIG

CREATED = 1_798_172_343


def key(project=1):
    return f"{project}.{CREATED}"


def moment(seconds):
    return datetime.fromtimestamp(CREATED + seconds + 0.25, UTC).isoformat().replace("+00:00", "Z")


def setup(project=1, config=CONFIG):
    return {"project": key(project), "schema": config, "hostname": "http://localhost:1", "access_token": "SECRET"}


def predict(texts, project=1, config=CONFIG, field="text"):
    tasks = [{"id": number, "data": {field: text}} for number, text in enumerate(texts)]
    return {"project": key(project), "label_config": config, "tasks": tasks, "params": {"password": "SECRET"}}


def event(action, project=1, config=CONFIG, config_at=0, **fields):
    about = {"id": project, "title": f"Project {project}", "label_config": config, "token": "SECRET"}
    return {"action": action, "project": about | {"created_at": moment(0), "updated_at": moment(config_at)}, **fields}


def region(start, end, *labels, tag="label", to="text"):
    value = {"start": start, "end": end, "labels": list(labels)}
    return {"id": f"{start}-{end}", "from_name": tag, "to_name": to, "type": "labels", "value": value}


def annotated(number, document, action="ANNOTATION_CREATED", *, task=None, at=0, project=1, config=CONFIG, **fields):
    task = task or number
    annotation = {
        "id": number,
        "task": task,
        "result": [region(span.start, span.end, span.label) for span in document.spans],
        "updated_at": moment(at),
        "lead_time": 2.5,
        "completed_by": 1,
        "updated_by": 1,
    }
    about = {"id": task, "data": {"text": document.text}, "updated_at": moment(at)}
    return event(action, project, config, annotation=annotation | fields, task=about)


def version(prediction):
    """The plain name of the version that made it."""
    return prediction["model_version"].partition("-")[0]


def suggested(prediction):
    return {(each["value"]["text"], label) for each in prediction["result"] for label in each["value"]["labels"]}
