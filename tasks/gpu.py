"""One job at a time on each GPU, across every process and workspace of this machine."""

import os
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from syncdance import imports, progress
from syncdance.storage.locks import locked

_RETRY_S = 0.5
_changing = threading.Lock()
_held: dict[str, ExitStack] = {}
_holders: Counter[str] = Counter()


@contextmanager
def gpu_turn(
    device: str | None = None, say: Callable[[str], None] = progress.say
) -> Iterator[None]:
    """Wait for `device`, or for any GPU, and make it what `"cuda"` means to torch in this thread.

    Under torchrun a machine's first process takes the GPUs of all. Without one, nothing waits.
    """
    kind, _, number = (device or "cuda").partition(":")
    if kind != "cuda":
        yield
        return
    with imports.one_at_a_time:
        import torch

    # By UUID, since CUDA_VISIBLE_DEVICES gives one GPU different numbers in different processes.
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    gpus = [str(torch.cuda.get_device_properties(index).uuid) for index in range(count)]
    with ExitStack() as turn:
        if "LOCAL_RANK" not in os.environ:
            if wanted := [gpu for index, gpu in enumerate(gpus) if number in ("", str(index))]:
                taken = turn.enter_context(turn_on(wanted, say))
                turn.enter_context(torch.cuda.device(gpus.index(taken)))
        elif os.environ["LOCAL_RANK"] == "0":
            # In one order, so that two teams never hold half of the GPUs each.
            for gpu in sorted(gpus[: int(os.environ["LOCAL_WORLD_SIZE"])]):
                turn.enter_context(turn_on([gpu], say))
        turn.callback(torch.cuda.empty_cache)
        yield


@contextmanager
def turn_on(devices: Sequence[str], say: Callable[[str], None]) -> Iterator[str]:
    """The first of `devices` that is free. A process is one job: its threads share its turn."""
    if not (device := _take(devices)):
        say("Waiting for a GPU that another job is using")
    while not device:
        time.sleep(_RETRY_S)
        device = _take(devices)
    try:
        yield device
    finally:
        with _changing:
            _holders[device] -= 1
            if not _holders[device]:
                _held.pop(device).close()


def _take(devices: Sequence[str]) -> str | None:
    with _changing:
        for device in sorted(devices, key=lambda device: device not in _held):
            with suppress(BlockingIOError):
                if device not in _held:
                    lock, file = ExitStack(), f"syncdance-gpu-{device}.lock"
                    lock.enter_context(locked(Path(tempfile.gettempdir()) / file, wait=False))
                    _held[device] = lock
                _holders[device] += 1
                return device
    return None
