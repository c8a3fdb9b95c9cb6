"""`valueType="url"`, with files uploaded to a real Label Studio."""

import pytest

from demo.project import CONFIG
from pyramid_ner.backend.labelstudio.connect import connect
from tests import messages

pytestmark = pytest.mark.label_studio

URL_CONFIG = CONFIG.replace('value="$text"', 'value="$text" valueType="url"')


@pytest.mark.usefixtures("briefly")
def test_uploaded_files_are_suggested_for_remembered_and_trained_on(make_backend, site, personal_token, studio):
    backend = make_backend(LABEL_STUDIO_URL=site.url, LABEL_STUDIO_API_KEY=personal_token)
    project = studio.request("POST", "/api/projects/", json={"title": "Files", "label_config": URL_CONFIG})["id"]
    for name, text in (("a ü.txt", "Café\r\nin Rome."), ("b.txt", "Café\r\nto Rome!")):
        files = {name: (name, text.encode())}
        upload = studio.request("POST", f"/api/projects/{project}/import?commit_to_project=false", files=files)
        again = {"file_upload_ids": upload["file_upload_ids"], "files_as_tasks_list": False}
        studio.request("POST", f"/api/projects/{project}/reimport", json=again)
    with backend.listening() as url:
        list(connect(studio, project, url, None, ranked=False))
        first = studio.request("GET", f"/api/projects/{project}/next/")
        assert first["data"]["text"].startswith("/data/upload/")
        studio.request(
            "POST", f"/api/tasks/{first['id']}/annotations/", json={"result": [messages.region(9, 13, "Place")]}
        )
        (prediction,) = studio.request("GET", f"/api/projects/{project}/next/")["predictions"]
        assert [each["value"] for each in prediction["result"]] == [
            {"start": 9, "end": 13, "text": "Rome", "labels": ["Place"]}
        ]
        backend.send({"action": "START_TRAINING", "project": studio.request("GET", f"/api/projects/{project}/")})
        backend.work()
    key = studio.project(project).key
    assert [each.text for each in backend.documents(key)] == ["Café\r\nin Rome."]
    assert backend.status(key)["model_version"] == "v1"
