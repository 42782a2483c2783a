import shutil

import pytest

import syncdance
from tests import fixtures
from tests.commands.conftest import reached  # noqa: F401  (no flow may go beyond loopback either)

SONGS = [("train", "pop")] * 2 + [("validation", "pop")] * 2 + [("test", "pop"), ("test", "rock")]


def take(number):
    return fixtures.dance(2, "VC", seed=number, tempo=(104, 136, 108, 130)[number % 4])


class Studio:
    """A list of keypoint sources that can grow."""

    def __init__(self, folder):
        self.folder, self.list = folder, folder / "sources.csv"

    def add(self, number, split, genre="pop"):
        joints = take(number)
        fixtures.keypoints_source(self.folder / f"take{number}.npz", joints, seed=number)
        with self.list.open("a") as rows:
            print(f"take{number}.npz,{split},{genre}", file=rows)


@pytest.fixture(scope="session")
def built_once(tmp_path_factory, shared_server):
    studio, home = Studio(tmp_path_factory.mktemp("studio")), tmp_path_factory.mktemp("built")
    studio.list.write_text("source,split,genre\n")
    for number, song in enumerate(SONGS):
        studio.add(number, *song)
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with (
        pytest.MonkeyPatch.context() as patch,
        temporary_settings({PREFECT_API_URL: shared_server.api_url}),
    ):
        patch.setenv("SYNCDANCE_HOME", str(home))
        patch.setenv("PREFECT_API_URL", shared_server.api_url)
        syncdance.build(studio.list, name="moves")
    return studio, home, studio.list.read_text()


@pytest.fixture
def studio(built_once, workspace, server):
    """The dataset `moves` in this test's workspace, and its sources."""
    studio, home, listed = built_once
    studio.list.write_text(listed)
    shutil.copytree(home, workspace.url, dirs_exist_ok=True)
    return studio
