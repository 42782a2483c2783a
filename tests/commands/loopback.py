"""Stops a Python process at its first step beyond this machine, and notes where it was going.

Importing this sets the watch, so a copy named sitecustomize.py watches child processes too.
"""

import os
import sys
from pathlib import Path

_LOOPBACK = ("127.0.0.1", b"127.0.0.1", "localhost", "::1")


def _watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo") and (notes := os.environ.get("REACHED")):
        to = arguments[1] if event == "socket.connect" else arguments
        if isinstance(to, tuple) and to[0] not in _LOOPBACK:
            with Path(notes).open("a") as file:
                print(to[0], file=file)
            raise OSError("beyond loopback")


sys.addaudithook(_watch)
