"""Care for the large libraries that are imported only when they are needed."""

import gc
import importlib
import threading

from syncdance.errors import SyncdanceError

# Two threads that import torch or numba at once can each be handed a half-made module.
one_at_a_time = threading.RLock()


def import_quickly(*modules: str) -> None:
    """Imports make millions of objects that all stay, so collecting garbage would only cost."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        for module in modules:
            importlib.import_module(module)
    finally:
        if was_collecting:
            gc.enable()


def require_opencv() -> None:
    """Plain pip installs the OpenCV build that boxmot asks for, which needs desktop libraries."""
    try:
        import cv2  # noqa: F401
    except ImportError as error:
        raise SyncdanceError(
            f"OpenCV cannot load: {error}. Install the system library "
            "(Debian and Ubuntu: apt-get install libgl1 libglib2.0-0), "
            "or the build that needs none: "
            'pip install --force-reinstall --no-deps "opencv-python-headless<5"'
        ) from error
