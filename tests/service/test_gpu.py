import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from syncdance.tasks.gpu import gpu_turn, turn_on

HOLD = """
import sys
from syncdance.tasks.gpu import turn_on
with turn_on(sys.argv[1:], print) as device:
    print(device, flush=True), input()
"""


def test_each_device_serves_one_process_and_a_killed_one_lets_go(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    command, pipe = [sys.executable, "-c", HOLD, "a", "b"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as other:
        assert other.stdout.readline() == "a\n"
        news = []
        with turn_on(["a", "b"], news.append) as free, turn_on(["a", "b"], news.append) as nested:
            assert (free, nested, news) == ("b", "b", [])
        with turn_on(["a"], lambda waiting: (news.append(waiting), other.kill())):
            assert news == ["Waiting for a GPU that another job is using"]
    assert subprocess.run(command, input="\n", stdout=pipe, text=True).stdout == "a\n"


@pytest.mark.parametrize(
    ("device", "rank", "held"),
    [
        (None, None, "c"),
        ("cuda:1", None, "b"),
        ("cpu", None, ""),
        ("cuda:1", 0, "bc"),
        (None, 1, ""),
    ],
)
def test_a_job_takes_its_gpu_and_a_team_takes_all_of_its_own_at_once(
    tmp_path, monkeypatch, device, rank, held
):
    three = SimpleNamespace(
        is_available=lambda: True,
        device_count=lambda: 3,
        get_device_properties=lambda index: SimpleNamespace(uuid="cba"[index]),
        device=nullcontext,
        empty_cache=lambda: None,
    )
    monkeypatch.setattr("torch.cuda", three)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    if rank is not None:
        monkeypatch.setenv("LOCAL_RANK", str(rank))
        monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    with gpu_turn(device):
        assert sorted(lock.stem[-1] for lock in tmp_path.glob("*.lock")) == list(held)
