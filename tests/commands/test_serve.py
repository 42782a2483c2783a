import httpx

from tests.fixtures import PrefectApi
from tests.servers import serving


def test_serve_shows_earlier_runs_runs_a_deployment_and_refuses_other_pages(demo, tmp_path):
    with serving(demo.home, tmp_path) as service:
        api = PrefectApi(f"{service.address}/api")
        for report in ("run", "dataset", "model", "scores", "dance"):
            assert "](data:image/" in api.artifact(f"{report}-demo")
        assert "](data:image/" in api.artifact("review-demo-1")
        stages = api.post("task_runs/filter", task_runs={"name": {"like_": "detect-poses"}})
        assert [stage["state_type"] for stage in stages] == ["COMPLETED"] * 5

        run = service.start("generate", song=str(demo.song), out="from the ui.npz")
        assert service.ending(run) == "COMPLETED"
        assert (tmp_path / "from the ui.npz").exists()

        for header in ({"Origin": "http://page.invalid"}, {"Host": "page.invalid"}):
            assert httpx.post(f"{api.url}/flows/filter", headers=header).status_code == 403
