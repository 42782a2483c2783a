import os
import shutil
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from syncdance.orchestration import LocalServer
from syncdance.storage.workspace import Workspace
from syncdance.tasks.pose.choice import pose_device
from tests import fixtures, servers
from tests.site import Site

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=30,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")
if pose_device() == "cpu":
    os.environ["TRITON_INTERPRET"] = "1"  # read when Triton is imported

DATA = Path(os.environ.get("SYNCDANCE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
SLOW_FOLDERS = ("commands", "flows", "service")


def pytest_xdist_setupnodes():
    """The workers already fill the cores. Set before they start, so their children round alike."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_collection_modifyitems(items):
    """Slow files first, so that neither worker is left with one at the end."""
    items.sort(key=lambda item: item.path.parent.name not in SLOW_FOLDERS)


@pytest.fixture(autouse=True)
def workspace(tmp_path_factory, monkeypatch):
    """Every test has its own, and none can reach the user's."""
    monkeypatch.setenv("SYNCDANCE_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.delenv("SYNCDANCE_WEIGHTS", raising=False)
    return Workspace.current()


@pytest.fixture(scope="session", autouse=True)
def _no_server_of_the_users(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("PREFECT_API_URL", "SYNCDANCE_DASK", "SYNCDANCE_PASSWORD"):
            patch.delenv(name, raising=False)
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("client")))
        yield


@pytest.fixture
def data(monkeypatch):
    """Real weights, videos, motion and songs, which are not ours to ship."""
    if not DATA.is_dir():
        pytest.skip(f"needs real data in {DATA}; SYNCDANCE_TEST_DATA names another folder")
    monkeypatch.setenv("SYNCDANCE_WEIGHTS", str(DATA / "weights"))
    return DATA


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    server = LocalServer(tmp_path_factory.mktemp("prefect"))
    server.wait_until_ready()
    yield server
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all()
    server.stop()


@pytest.fixture
def server(shared_server, monkeypatch):
    """A real Prefect server, for flows in this process and in its children."""
    from prefect.settings import PREFECT_API_URL, temporary_settings

    monkeypatch.setenv("PREFECT_API_URL", shared_server.api_url)
    with temporary_settings({PREFECT_API_URL: shared_server.api_url}):
        yield fixtures.PrefectApi(shared_server.api_url)


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    """A real S3 server with the bucket `dances`, which every S3 client of the tests is held to."""
    if not servers.find_weed():
        pytest.skip("needs SeaweedFS, which .ci/run installs")
    import s3fs

    with (
        servers.seaweed(tmp_path_factory.mktemp("s3")) as environment,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        for name, value in environment.items():
            patch.setenv(name, value)
        bucket = s3fs.S3FileSystem(skip_instance_cache=True)
        bucket.call_s3("create_bucket", Bucket="dances")
        yield


@pytest.fixture
def on_s3(s3_server, tmp_path, monkeypatch):
    """A new workspace there."""
    monkeypatch.setattr("syncdance.storage.workspace._DEFAULT_HOME", str(tmp_path / ".machine"))
    return Workspace(f"s3://dances/{uuid.uuid4().hex}")


@pytest.fixture(scope="session")
def duet_video(tmp_path_factory):
    """Eight seconds of two synthetic dancers, with their exact joints."""
    return fixtures.filmed(tmp_path_factory.mktemp("video") / "duet.mp4", seed=0, n_dancers=2)


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr("syncdance.tasks.sources.ytdlp.BACK_OFF_S", (0.01, 0.01, 0.01))
    site = Site()
    yield site
    site.close()


@pytest.fixture
def page():
    """A page in the Chromium on PATH."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet).new_page()
