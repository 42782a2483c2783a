import shutil

import pytest

from syncdance.storage.workspace import Workspace
from tests.mishaps import runs


@pytest.fixture(scope="session")
def takes(tmp_path_factory):
    """A list of a good source and an empty one."""
    folder = tmp_path_factory.mktemp("takes")
    runs.take(folder / "duet.npz")
    (folder / "empty.mp4").touch()
    (folder / "list.csv").write_text("source,split\nduet.npz,train\nempty.mp4\n")
    return folder / "list.csv"


@pytest.fixture(scope="session")
def undisturbed(takes, tmp_path_factory):
    workspace = Workspace(str(tmp_path_factory.mktemp("undisturbed")))
    runs.build(workspace, takes)
    return workspace


@pytest.fixture
def built(undisturbed, workspace, takes):
    shutil.copytree(undisturbed.url, workspace.url, dirs_exist_ok=True)
    return runs.build(workspace, takes)
