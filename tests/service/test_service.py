"""One `serve` with a password, on a workspace whose schedules were set while nothing served."""

import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import httpx
import psutil
import pytest
import yaml
from playwright.sync_api import expect

import syncdance
from syncdance.schedules import set_schedule, set_trigger
from syncdance.service import serve
from syncdance.storage.workspace import Workspace
from tests.fixtures import dance, ffmpeg, files_in, keypoints_source
from tests.servers import eventually, is_alive, serving, without_prefect

PASSWORD = "eight-count"
BEFORE_SERVING = """
import time, syncdance
from prefect import get_client
from prefect.client.schemas.actions import DeploymentUpdate
from syncdance.orchestration import orchestrated
from syncdance.schedules import set_schedule, set_trigger

on_build = {"deployment": "build"}
set_trigger("follow", {"sources": ["a.npz"], "name": "triggered"}, dataset="first", **on_build)
set_schedule("yearly", {"sources": ["a.npz"]}, cron="0 3 29 2 *", **on_build)
set_schedule("often", {"sources": ["a.npz"], "name": "missed"}, every="1s", **on_build)
time.sleep(3)
with orchestrated(), get_client(sync_client=True) as client:
    build = client.read_deployment_by_name("build/build")
    (often,) = (one for one in build.schedules if one.slug == "often")
    client.update_deployment_schedule(build.id, often.id, active=False)
    client.update_deployment(build.id, DeploymentUpdate(parameters={"name": "usual"}))
for name in ("other", "first", "first"):
    syncdance.build("a.npz", name=name)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    keypoints_source(folder / "a.npz", dance())
    return folder


@pytest.fixture(scope="module")
def service(folder):
    environment = {**without_prefect(), "SYNCDANCE_HOME": str(folder / "home")}
    subprocess.run([sys.executable, "-c", BEFORE_SERVING], cwd=folder, env=environment, check=True)
    with serving(folder / "home", folder, SYNCDANCE_PASSWORD=PASSWORD) as service:
        yield service


@pytest.fixture
def served(service, folder, monkeypatch):
    """The served workspace, for commands in this process."""
    monkeypatch.setenv("SYNCDANCE_HOME", str(folder / "home"))
    return Workspace.current()


@pytest.fixture
def ui(service, page):
    page.set_default_timeout(120_000)
    page.goto(service.address)
    page.locator("input[type=password]").fill(PASSWORD)
    page.get_by_role("button", name="Login").click()
    page.get_by_role("link", name="Deployments").wait_for()
    return page


def builds_of(service, name):
    runs = service.post("flow_runs/filter", sort="EXPECTED_START_TIME_DESC")
    return [run for run in runs if run["parameters"].get("name") == name]


def detecting(service, folder, duet_video, name):
    """A build that has finished one source and is deep in a long video, and its processes."""
    long = folder / f"{name}.mp4"
    looped = ["-stream_loop", 300, "-i", duet_video.path, "-i", duet_video.path]
    ffmpeg(*looped, "-map", "0:v", "-map", "1:a", "-c", "copy", long)
    run = service.start("build", sources=["a.npz", str(long)], name=name)

    def decoder():
        assert service.get(f"flow_runs/{run['id']}")["state_type"] not in ("FAILED", "CRASHED")
        for child in filter(is_alive, service.children()):
            with suppress(psutil.Error):
                if "rawvideo" in child.cmdline():
                    return child
        return None

    ffmpeg_process = eventually(decoder)
    return run, [ffmpeg_process, ffmpeg_process.parent()]


def test_missed_runs_run_once_and_what_users_set_outlasts_registering_again(service):
    last, *earlier = builds_of(service, "missed")
    assert service.ending(last) == "COMPLETED"
    assert len(earlier) >= 2
    assert {service.get(f"flow_runs/{run['id']}")["state_name"] for run in earlier} == {"Skipped"}
    schedules = service.deployment("build")["schedules"]
    assert {one["slug"]: one["active"] for one in schedules} == {"often": False, "yearly": True}
    assert service.deployment("build")["parameters"] == {"name": "usual"}


def test_a_new_version_of_the_one_dataset_triggers_one_run(service):
    (run,) = builds_of(service, "triggered")
    assert service.ending(run) == "COMPLETED"


def test_a_schedule_or_trigger_is_replaced_and_cleared_by_name(service, served):
    on_build, parameters = {"deployment": "build"}, {"sources": ["b.npz"]}
    assert not set_schedule("듀엣", parameters, every="52w", **on_build)
    assert set_schedule("듀엣", parameters, cron="0 4 29 2 *", **on_build)
    (ours,) = (one for one in service.deployment("build")["schedules"] if one["slug"] == "듀엣")
    assert (ours["schedule"]["cron"], ours["parameters"]) == ("0 4 29 2 *", parameters)
    assert [set_schedule("듀엣", **on_build) for _ in range(2)] == [True, False]
    assert [set_trigger("follow", **on_build) for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        ({"cron": "daily"}, "not a cron line"),
        ({"every": "0h"}, "not an interval"),
        ({"every": "1d", "cron": "0 3 * * *"}, "not both"),
        ({"every": "1d", "parameters": {"sources": [], "nme": "a"}}, "no parameter nme"),
        ({"every": "1d"}, "'sources' is a required"),
    ],
)
def test_a_bad_schedule_is_refused_at_once(served, mistake, said):
    with pytest.raises(syncdance.SyncdanceError, match=said):
        set_schedule("bad", deployment="build", **mistake)


def test_every_field_of_every_form_is_described(service):
    listed = yaml.safe_load((Path(__file__).parents[2] / "prefect.yaml").read_text())
    bare = []
    for name in (one["name"] for one in listed["deployments"]):
        form = service.deployment(name)["parameter_openapi_schema"]
        for part in (form, *form.get("definitions", {}).values()):
            fields = part.get("properties", {}).items()
            bare += [(name, field) for field, facts in fields if not facts.get("description")]
    assert bare == []


def test_the_password_guards_the_server_but_not_against_our_own_commands(service, served, folder):
    assert httpx.post(f"{service.address}/api/flows/filter").status_code == 401
    elsewhere = {"Origin": "http://page.invalid"}
    assert service.client.post("flows/filter", headers=elsewhere).status_code == 403
    assert service.client.post("flows/filter", headers={"Host": "studio.invalid"}).is_success

    syncdance.build(folder / "a.npz", name="commanded")
    assert [run["state_type"] for run in builds_of(service, "commanded")] == ["COMPLETED"]
    files = [file for file in folder.rglob("*") if file.is_file()]
    (note,) = (file for file in files if PASSWORD.encode() in file.read_bytes())
    assert (note.name, note.stat().st_mode & 0o777) == ("served.json", 0o600)


@pytest.mark.parametrize(
    ("host", "said"), [("0.0.0.0", "set SYNCDANCE_PASSWORD"), ("127.0.0.1", "already served at")]
)
def test_serve_refuses_an_open_door_and_a_second_server(served, host, said):
    with pytest.raises(syncdance.SyncdanceError, match=said):
        serve(served, 0, host)


def test_a_build_from_the_form_finishes_and_its_reports_are_drawn(service, ui):
    ui.goto(f"{service.address}/deployments/deployment/{service.deployment('build')['id']}/run")
    form = ui.get_by_role("tabpanel", name="Form")
    form.get_by_role("button", name="Add item").click()
    form.get_by_role("textbox").first.fill("a.npz")
    form.get_by_role("textbox", name="name (Optional)").fill("clicked")
    form.get_by_role("spinbutton", name="min clip in seconds").fill("4")
    ui.get_by_role("button", name="Submit").click()
    ui.get_by_role("link", name="View run").click()
    ending = ui.get_by_role("main").get_by_text(re.compile("^(Completed|Failed|Crashed)$")).first
    assert ending.inner_text() == "Completed"

    run_page = ui.url
    for report, words in (("dataset-clicked", "min_clip_s: 4"), ("review-clicked-1", "a.npz")):
        ui.goto(run_page)
        ui.get_by_role("tab", name="Artifacts").click()
        ui.get_by_role("link", name=report).click()
        expect(ui.get_by_role("main").first).to_contain_text(words, timeout=120_000)
        picture = ui.locator("main img[src^='data:image']").first
        assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 300


def test_cancelling_in_the_ui_ends_every_process_and_keeps_what_is_finished(
    service, served, folder, duet_video, ui
):
    run, processes = detecting(service, folder, duet_video, "cancelled")
    finished = files_in(served)
    assert len(served.names_in("artifacts/chorus")) == 2
    ui.goto(f"{service.address}/runs/flow-run/{run['id']}")
    ui.get_by_role("main").get_by_role("button", name="Open menu").first.click()
    ui.get_by_role("menuitem", name="Cancel").click()
    ui.get_by_role("button", name="Cancel Flow Run").click()
    assert service.ending(run) == "CANCELLED"
    eventually(lambda: not any(map(is_alive, processes)))
    # Nothing is lost, and half a video is neither stored nor held against it.
    assert files_in(served) == finished


def test_stopping_ends_a_run_and_records_it(service, folder, duet_video):
    """The last of these tests, since it stops their server."""
    run, _ = detecting(service, folder, duet_video, "interrupted")
    processes = service.children()
    service.process.send_signal(signal.SIGTERM)
    assert service.process.wait(120) == 0
    assert not any(map(is_alive, processes))
    with closing(sqlite3.connect(folder / "home/prefect/prefect.db")) as database:
        ended = database.execute("select state_type from flow_run where id = ?", [run["id"]])
        assert ended.fetchall() == [("CRASHED",)]
