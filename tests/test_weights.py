import bz2
import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pooch
import pytest

from reenact import ReenactError
from reenact.face import weights


@pytest.fixture
def release(tmp_path, monkeypatch):
    """The packed file on a local stand-in for dlib's release, on a machine with no weights yet."""
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever).start()
    monkeypatch.delenv("REENACT_MODELS", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(weights, "FOLDERS", ())
    monkeypatch.setattr(weights, "SHA256", hashlib.sha256(b"weights").hexdigest())
    monkeypatch.setattr(weights, "RELEASE", f"http://127.0.0.1:{server.server_port}/packed.bz2")
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    yield tmp_path / "packed.bz2"
    server.shutdown()
    server.server_close()


def test_the_release_is_unpacked_and_cached(release):
    release.write_bytes(bz2.compress(b"weights"))
    assert weights.landmark_weights().read_bytes() == b"weights"
    release.unlink()
    assert weights.landmark_weights().read_bytes() == b"weights"


@pytest.mark.parametrize("served", [None, b"a login page", bz2.compress(b"other"), bz2.compress(b"weights")[:20]])
def test_a_bad_download_is_not_kept(release, served):
    if served:
        release.write_bytes(served)
    with pytest.raises(ReenactError, match=r"libdlib-data.*REENACT_MODELS"):
        weights.landmark_weights()
    assert not list((release.parent / "cache").iterdir())


def test_a_named_folder_is_used_and_checked(release, tmp_path, monkeypatch):
    monkeypatch.setenv("REENACT_MODELS", str(tmp_path))
    with pytest.raises(ReenactError, match="no such file"):
        weights.landmark_weights()
    (tmp_path / weights.NAME).write_bytes(b"other")
    with pytest.raises(ReenactError, match="checksum"):
        weights.landmark_weights()
    (tmp_path / weights.NAME).write_bytes(b"weights")
    assert weights.landmark_weights() == tmp_path / weights.NAME
