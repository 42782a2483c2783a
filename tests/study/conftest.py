from dataclasses import dataclass
from pathlib import Path

import pytest

from syncdance.storage.studies import StudyKey
from syncdance.storage.workspace import Workspace
from syncdance.tasks.study.making import make_study
from tests.study.material import publish_dataset, publish_model


@dataclass(frozen=True)
class Made:
    workspace: Workspace
    path: Path
    key: StudyKey


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """A study of one clip by `mover`, and by `statue`, which has no chorus attention."""
    folder = tmp_path_factory.mktemp("study")
    workspace, path = Workspace(str(folder / "home")), folder / "page.html"
    dataset = publish_dataset(workspace, "tones")
    publish_model(dataset, "mover")
    publish_model(dataset, "statue", still=True, chorus_attention=False)
    result = make_study(workspace, ["statue", "mover"], str(path), clips=1)
    return Made(workspace, path, StudyKey.lookup(workspace, result["study"]))
