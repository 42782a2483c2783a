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

    Under torchrun each process takes the GPU of its rank. Without a GPU, nothing waits.
    """
    kind, _, number = (device or "cuda").partition(":")
    if kind != "cuda":
        yield
        return
    with imports.one_at_a_time:
        import torch

    number = number or os.environ.get("LOCAL_RANK", "")
    # By UUID, since CUDA_VISIBLE_DEVICES gives one GPU different numbers in different processes.
    wanted = {
        str(torch.cuda.get_device_properties(index).uuid): index
        for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
        if number in ("", str(index))
    }
    if not wanted:
        yield
        return
    with turn_on(list(wanted), say) as name, torch.cuda.device(wanted[name]):
        try:
            yield
        finally:
            torch.cuda.empty_cache()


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
