import subprocess
import sys

from syncdance.tasks.gpu import turn_on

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
