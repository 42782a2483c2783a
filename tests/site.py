"""A video site on this machine, with the faults of real ones."""

import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape, quoteattr

_TYPES = {
    "mp4": "video/mp4",
    "rss": "application/rss+xml",
    "html": "text/html",
    "mpd": "application/dash+xml",
    "m3u8": "application/x-mpegURL",
}


class Site(ThreadingHTTPServer):
    """`faults[name]` lists what the next requests for a file meet: a status, "stall" or "cut"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.faults, self.hits, self.cookies = {}, {}, Counter(), []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, name):
        return f"http://127.0.0.1:{self.server_port}/{name}"

    def feed(self, titles):
        """Serve a feed of the files that `titles` names, and give its address."""
        items = "".join(
            f"<item><title>{escape(title)}</title><itunes:duration>8</itunes:duration>"
            f"<enclosure url={quoteattr(name if '://' in name else self.url(name))}/></item>"
            for name, title in titles.items()
        )
        space = 'xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"'
        feed = f'<?xml version="1.0"?><rss {space}><channel>{items}</channel></rss>'
        self.files["feed.rss"] = feed.encode()
        return self.url("feed.rss")

    def handle_error(self, request, client_address):
        """yt-dlp hangs up once it has seen what a file is."""

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, name = self.server, self.path.lstrip("/")
        site.hits[name] += 1
        site.cookies.append(self.headers.get("Cookie"))
        fault = site.faults[name].pop(0) if site.faults.get(name) else None
        if isinstance(fault, int) or name not in site.files:
            return self.send_error(fault or 404)
        content = site.files[name]
        self.send_response(200)
        self.send_header("Content-Type", _TYPES.get(name.rpartition(".")[2], "video/mp2t"))
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if fault else content)
        return site.closing.wait(5) if fault == "stall" else None

    def log_message(self, *_):
        pass
