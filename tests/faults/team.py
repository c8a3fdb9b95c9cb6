"""Annotators who never pause, a record of what they did, and a stand-in for Label Studio's API that serves it."""

import itertools
import json
import random
import threading
import time
from contextlib import contextmanager

import httpx
from flask import Flask, request
from sqlalchemy import select
from werkzeug.serving import make_server

from pyramid_ner.backend.labelstudio.messages import RANKED_SAMPLING
from pyramid_ner.backend.store.tables import AnnotationRow
from tests import corpus, messages

DOCUMENTS = corpus.documents()[:8]  # half of them name Rome, so that a project always has some that do
OPEN = dict(enumerate((each.text for each in corpus.many(20)), 1_000_000))  # tasks of the first project


class Team:
    def __init__(self, seed, projects, most_tasks=25):
        self.rng, self.projects, self.most_tasks = random.Random(seed), projects, most_tasks
        self.lock, self.clock = threading.Lock(), itertools.count(1)
        self.live = {project: {} for project in projects}  # each annotation's latest webhook
        self.forms = {}  # every form of every annotation
        self.acknowledged, self.deletions = {}, {}
        self.seconds, self.refused = [], 0
        self.unreliable = False  # whether webhooks come twice and out of order
        self.api_fault = None
        self.predictions = {}  # by id, as the backend has written them

    def act(self):
        """Change something, and return its webhook with what an acknowledgement of it would prove."""
        with self.lock:
            project, now = self.rng.choice(self.projects), next(self.clock)
            live = self.live[project]
            if len(live) >= self.most_tasks and self.rng.random() < 0.2:
                del live[number := self.rng.choice(list(live))]
                self.deletions[project, number] = False
                kind = "tasks" if self.rng.random() < 0.2 else "annotations"  # the first voids a training under way
                return messages.event(f"{kind.upper()}_DELETED", project, **{kind: [{"id": number}]}), (
                    project,
                    number,
                    None,
                )
            number = self.rng.choice(list(live)) if len(live) >= self.most_tasks else now
            live[number] = body = messages.annotated(number, DOCUMENTS[number % 8], at=now, project=project)
            body["annotation"]["result"].append({"type": "note", "form": now})
            self.forms[project, number, now] = body["annotation"]["result"]
            return body, (project, number, now)

    def send(self, http, url, body, proof):
        project, number, form = proof
        began = time.monotonic()
        try:
            http.post(f"{url}/webhook", json=body).raise_for_status()
        except httpx.HTTPError:
            self.refused += 1
            return
        with self.lock:
            self.seconds.append(time.monotonic() - began)
            if form is None:
                self.deletions[project, number] = True
            else:
                self.acknowledged[project, number] = max(form, self.acknowledged.get((project, number), 0))

    @contextmanager
    def working(self, urls, annotators=1, pause=0.05):
        stopping = threading.Event()

        def work(url):
            with httpx.Client(timeout=10, trust_env=False) as http:
                while not stopping.wait(pause * 2 * self.rng.random()):
                    events = [self.act() for _ in range(8)] * 2 if self.unreliable else [self.act()]
                    for event in self.rng.sample(events, len(events)):
                        self.send(http, url, *event)

        threads = [threading.Thread(target=work, args=[urls[n % len(urls)]], daemon=True) for n in range(annotators)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stopping.set()
            for thread in threads:
                thread.join()

    def assert_nothing_is_lost(self, database):
        with self.lock:
            acknowledged, deleted = dict(self.acknowledged), [key for key, sure in self.deletions.items() if sure]
        with database.read() as session:
            query = select(AnnotationRow.project, AnnotationRow.id, AnnotationRow.result).where(~AnnotationRow.deleted)
            stored = {(int(key.partition(".")[0]), number): result for key, number, result in session.execute(query)}
        assert [key for key in deleted if key in stored] == []
        for key, form in acknowledged.items():
            if key not in self.deletions:
                kept = stored[key][-1]["form"]
                assert kept >= form and stored[key] == self.forms[*key, kept]

    @contextmanager
    def api(self):
        """It knows the first project alone, so that no sync can make up for what the others lose."""
        app, project = Flask(__name__), self.projects[0]

        @app.before_request
        def misbehave():
            if self.api_fault == "slow":
                time.sleep(1.5)
            elif self.api_fault:
                return {"detail": "no"}, self.api_fault

        @app.get("/api/projects/<int:number>/")
        def about(number):
            ranked = {"sampling": RANKED_SAMPLING, "model_version": "ours"}
            return messages.event("", project)["project"] | ranked if number == project else ({"detail": "no"}, 404)

        @app.get("/api/ml/")
        def backends():
            return [{"title": "ours", "model_version": "v1"}]

        @app.get("/api/webhooks/")
        @app.get("/api/users/")
        def nothing():
            return []

        @app.post("/api/predictions/")
        @app.patch("/api/predictions/<int:number>/")
        def predict(number=None):
            with self.lock:
                number = number or len(self.predictions) + 1
                self.predictions[number] = self.predictions.get(number, {"id": number}) | request.json
            return {}

        @app.get("/api/tasks/")
        def tasks():
            query = json.loads(request.args["query"])
            after, ids = query["filters"]["items"][0]["value"], query.get("selectedItems", {}).get("included")
            with self.lock:
                rows, bodies = list(self.predictions.values()), [body for _, body in sorted(self.live[project].items())]
            found = [body["task"] | {"annotations": [body["annotation"]]} for body in bodies]
            if "predictions" in request.args["include"].split(","):
                found = [
                    {"id": id_, "data": {"text": text}, "predictions": [row for row in rows if row["task"] == id_]}
                    for id_, text in OPEN.items()
                ]
            found = [task for task in found if task["id"] > after and (ids is None or task["id"] in ids)]
            return {"tasks": found, "total": len(OPEN)}

        server = make_server("127.0.0.1", 0, app, threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.port}"
        finally:
            server.shutdown()
