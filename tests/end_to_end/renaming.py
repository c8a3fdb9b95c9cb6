"""Renaming a label that annotations use, as a project's lead does in Label Studio."""

import json

from pyramid_ner.backend.labelstudio.connect import save_model


def rename_label(studio, project, old, new):
    config = studio.project(project).label_config.replace(f'value="{old}"', f'value="{new}"')
    studio.request("POST", "/api/labels/bulk", json={"project": project, "old_label": [old], "new_label": [new]})
    studio.request("POST", f"/api/projects/{project}/summary/reset/")  # or it takes the old label to be in use
    studio.request("PATCH", f"/api/projects/{project}/", json={"label_config": config})


def set_extra_params(studio, project, **params):
    (model,) = studio.request("GET", "/api/ml/", params={"project": project})
    save_model(studio, model, None, extra_params=json.dumps(params))
