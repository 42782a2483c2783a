import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.commands import loopback
from tests.fixtures import syncdance


@pytest.fixture(autouse=True)
def reached(tmp_path_factory, monkeypatch):
    """Fails any test in which this process tries to go beyond loopback."""
    notes = tmp_path_factory.mktemp("watch") / "reached"
    for name in [name for name in os.environ if "proxy" in name.lower()]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("REACHED", str(notes))
    yield notes
    assert not notes.exists(), notes.read_text()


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
    shutil.copy(loopback.__file__, hook / "sitecustomize.py")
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
