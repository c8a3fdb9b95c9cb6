"""Real Redis and PostgreSQL servers on loopback, which a test can kill and start again."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg
import redis

from demo.servers import free_port
from tests.needs import eventually, program


class Service:
    stop_signal = signal.SIGKILL

    def __enter__(self):
        self.port, self.folder = free_port(), Path(tempfile.mkdtemp(prefix="pyramid-test-"))
        self.prepare()
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def kill(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def start(self):
        self.process = self.launch()
        eventually(self.answers, 60)


class Redis(Service):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def launch(self):
        flags = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--dir", self.folder]
        return subprocess.Popen([program("redis-server"), *flags], stdout=subprocess.DEVNULL)

    def answers(self):
        with suppress(redis.RedisError):
            return redis.Redis.from_url(self.url, retry=None).ping()


class Postgres(Service):
    stop_signal = signal.SIGQUIT  # as a crash: no checkpoint, and recovery at the next start

    def tool(self, name):
        return program(*sorted(map(str, Path("/usr/lib/postgresql").glob(f"*/bin/{name}")), reverse=True), name)

    def url(self, database="postgres"):
        return f"postgresql://test@127.0.0.1:{self.port}/{database}"

    def prepare(self):
        self.options = {"cwd": self.folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # it refuses to run as root
            shutil.chown(self.folder, "nobody")
            self.options["user"] = "nobody"
        flags = ["--pgdata", "data", "--username", "test", "--auth", "trust", "--encoding", "UTF8", "--no-locale", "-N"]
        subprocess.run([self.tool("initdb"), *flags], check=True, **self.options)

    def launch(self):
        flags = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return subprocess.Popen([self.tool("postgres"), *flags], **self.options)

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
            return True
