import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.fixtures import syncdance

# Stops any Python process, the Prefect server's too, at its first step beyond this machine.
LOOPBACK_ONLY = """
import os, sys
def watch(event, arguments):
    if event not in ("socket.connect", "socket.getaddrinfo"):
        return
    to = arguments[1] if event == "socket.connect" else arguments
    if isinstance(to, tuple) and to[0] not in ("127.0.0.1", b"127.0.0.1", "localhost", "::1"):
        print(to[0], file=open(os.environ["REACHED"], "a"), flush=True)
        raise OSError("beyond loopback")
sys.addaudithook(watch)
"""


@dataclass(frozen=True)
class Demo:
    folder: Path
    home: Path
    result: dict
    reached: Path

    @property
    def song(self):
        return next(self.home.glob("demo/*/new_song.flac"))


@pytest.fixture(scope="session")
def finished_demo(tmp_path_factory):
    """`syncdance demo` as a user runs it, with its own server, but for a short training."""
    folder, home, hook = (tmp_path_factory.mktemp(name) for name in ("empty", "demo", "hook"))
    (hook / "sitecustomize.py").write_text(LOOPBACK_ONLY)
    reached = hook / "reached"
    environment = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    environment |= {"SYNCDANCE_HOME": str(home), "PYTHONPATH": str(hook), "REACHED": str(reached)}
    environment.pop("PREFECT_API_URL", None)
    done = syncdance("demo", "--minutes", 0.1, "--json", cwd=folder, env=environment)
    assert done.returncode == 0, done.stderr
    return Demo(folder, home, json.loads(done.stdout), reached)


@pytest.fixture
def demo(finished_demo, monkeypatch):
    monkeypatch.setenv("SYNCDANCE_HOME", str(finished_demo.home))
    return finished_demo
