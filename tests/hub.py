"""A local stand-in for the few calls to the Hugging Face Hub that the product makes."""

import base64
import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

COMMIT = "c" * 40


@contextmanager
def stand_in(home):
    """Yields its state: `files` by name, the `repositories` created, and an `environment` that points at it."""
    hub = SimpleNamespace(files={}, repositories=[])

    class Handler(BaseHTTPRequestHandler):
        def answer(self, body, status=200, **headers):
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        def do_GET(self):
            path = unquote(urlsplit(self.path).path)
            if "/tree/" in path:
                return self.answer(
                    [{"type": "file", "path": n, "size": len(d), "oid": "0"} for n, d in hub.files.items()]
                )
            if "/resolve/" not in path:
                return self.answer({"id": "me/faces", "sha": COMMIT})
            if (data := hub.files.get(path.split("/resolve/")[1].split("/", 1)[1])) is None:
                return self.answer({}, 404, **{"X-Error-Code": "EntryNotFound"})
            self.answer(data, ETag=hashlib.sha256(data).hexdigest(), **{"X-Repo-Commit": COMMIT})

        do_HEAD = do_GET

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if self.path.endswith("/repos/create"):
                hub.repositories.append(json.loads(body))
                self.answer({"url": f"{address}/spaces/me/faces"})
            elif "/preupload/" in self.path:
                asked = json.loads(body)["files"]
                self.answer(
                    {"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in asked]}
                )
            elif "/commit/" in self.path:
                for line in map(json.loads, body.splitlines()):
                    if line["key"] == "file":
                        hub.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                    elif line["key"] == "deletedFile":
                        del hub.files[line["value"]["path"]]
                self.answer({"commitUrl": f"{address}/spaces/me/faces/commit/{COMMIT}", "commitOid": COMMIT})
            else:
                self.answer({})

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        hub.environment = {"HF_ENDPOINT": address, "HF_HOME": str(home), "HF_HUB_CACHE": str(home / "hub")}
        hub.environment |= {"HF_TOKEN": "hf_test", "HF_HUB_DISABLE_XET": "1", "HF_HUB_OFFLINE": "0"}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield hub
        server.shutdown()
