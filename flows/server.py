"""The process of a local Prefect server: `python -m syncdance.flows.server SOCKET [--full]`.

It serves the socket that it inherits, until its standard input closes.
"""

import fcntl
import gc
import os
import socket
import sys
import threading
import time
from pathlib import Path
from typing import Any


def only_from_own_pages(app: Any, port: int) -> Any:
    """Prefect's server takes requests from any open web page. This one does not."""
    from starlette.responses import PlainTextResponse

    hosts = {f"{name}:{port}".encode() for name in ("127.0.0.1", "localhost")}
    origins = {None, *(b"http://" + host for host in hosts)}

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        headers = dict(scope.get("headers", ()))
        # The host is checked too: a stranger's name can be made to resolve to this machine.
        if scope["type"] == "lifespan" or (
            headers.get(b"host") in hosts and headers.get(b"origin") in origins
        ):
            await app(scope, receive, send)
        else:
            await PlainTextResponse("Only this server's own pages may call it.", 403)(
                scope, receive, send
            )

    return guarded


def main() -> None:
    listener = socket.socket(fileno=int(sys.argv[1]))
    os.environ["PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT"] = "false"
    gc.disable()  # start-up makes millions of objects that all stay
    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral="--full" not in sys.argv, final=True)
    guarded = only_from_own_pages(app, listener.getsockname()[1])
    server = uvicorn.Server(
        uvicorn.Config(guarded, log_level="warning", timeout_graceful_shutdown=2)
    )
    # Two servers must not create or migrate one database at once.
    starting = (Path(os.environ["PREFECT_HOME"]) / "starting.lock").open("w")
    fcntl.flock(starting, fcntl.LOCK_EX)

    def attend() -> None:
        while not server.started:
            time.sleep(0.05)
        starting.close()
        gc.freeze()
        gc.enable()
        sys.stdin.read()
        server.should_exit = True

    threading.Thread(target=attend, daemon=True).start()
    server.run([listener])
    os._exit(0)  # all is stored, and unloading Prefect would keep the user waiting


if __name__ == "__main__":
    main()
