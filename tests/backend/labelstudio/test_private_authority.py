import ssl
import threading

import pytest
import trustme
from flask import Flask
from werkzeug.serving import make_server

from pyramid_ner.backend.labelstudio.client import LabelStudio, LabelStudioError


def test_label_studio_under_a_sub_path_and_a_private_authority(tmp_path, monkeypatch):
    app, authority, context = Flask(__name__), trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    app.get("/studio/api/projects/3/")(lambda: {"id": 3, "created_at": "2026-01-01T00:00:00Z"})
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    server = make_server("127.0.0.1", 0, app, ssl_context=context)
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    url = f"https://127.0.0.1:{server.port}/studio/"
    with LabelStudio(url, "token") as studio, pytest.raises(LabelStudioError, match="set SSL_CERT_FILE"):
        studio.project(3)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    with LabelStudio(url, "token") as studio:
        assert studio.project(3).id == 3
    server.shutdown()
