import os
import socket as sockets
import subprocess
import sys
import sysconfig

import pytest
from gradio_client import handle_file
from hub import stand_in
from serving import SCRIPTS, server
from test_demo_server import client, frame, socket

from reenact.face.weights import landmark_weights
from reenact.target_lookup import read_info, target_path

NOBODIES = ["blend", "blend-2", "blend-3"]


def command(*words, **environment):
    words = [SCRIPTS / words[0], *map(str, words[1:])]
    return subprocess.run(words, env=os.environ | environment, capture_output=True, text=True)


def offered(folder):
    return [read_info(path).name for path in sorted((folder / "targets").iterdir())]


@pytest.fixture
def hub(tmp_path):
    with stand_in(tmp_path / "hub") as hub:
        yield hub


def test_the_folder_runs_by_itself_with_no_real_person_and_no_training(tmp_path, performance, photo):
    space = tmp_path / "space"
    assert command("reenact-demo", "space", space).returncode == 0
    assert offered(space) == NOBODIES and (space / "packages.txt").read_text() == "libdlib-data\n"
    assert target_path("grid-s1").read_bytes() not in [path.read_bytes() for path in space.rglob("*.safetensors")]
    assert {"sdk: gradio", "app_file: app.py", 'python_version: "3.12"'} < {
        *(space / "README.md").read_text().split("\n")
    }
    needs = (space / "requirements.txt").read_text()
    assert "gradio" in needs and "pytest" not in needs

    with sockets.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # -S leaves out the editable install, so the package can come only from the folder.
    environment = {"PYTHONPATH": sysconfig.get_path("purelib"), "REENACT_MODELS": str(landmark_weights().parent)}
    environment |= {"GRADIO_SERVER_PORT": str(port), "GRADIO_SSR_MODE": "true", "SYSTEM": "spaces"}
    with server(sys.executable, "-S", "app.py", cwd=space, **environment) as (address, _):
        assert address == f"http://127.0.0.1:{port}/"
        api = client(address, tmp_path)
        assert api.predict(handle_file(photo), api_name="/reenact").endswith(".png")
        assert "New target" not in str(api.config) and "GRID" not in str(api.config)
        with socket(address) as opened:
            opened.send(frame(performance[1][0]))
            assert opened.recv(20)[8] == 1


def test_pushing_uploads_the_space_alone_and_takes_back_a_target(tmp_path, hub):
    space = tmp_path / "space"
    first = "reenact-demo", "space", space, "--target", "grid-s1", "--training"
    assert command(*first).returncode == 0
    assert offered(space) == ["grid-s1", *NOBODIES] and "training=True" in (space / "app.py").read_text()
    written = {path.relative_to(space).as_posix(): path.read_bytes() for path in space.rglob("*") if path.is_file()}
    (space / "holiday.jpg").write_text("private")
    assert command(*first, "--push", "me/faces", **hub.environment).returncode == 0
    assert hub.files == written
    created = hub.repositories[0]
    assert (created["type"], created["sdk"], created["name"]) == ("space", "gradio", "faces")
    assert created.get("private") or created["visibility"] == "private"

    second = "reenact-demo", "space", space, "--push", "me/faces"
    assert "--overwrite" in command(*second, **hub.environment).stderr and hub.files == written
    assert command(*second, "--overwrite", **hub.environment).returncode == 0
    assert offered(space) == NOBODIES and written["targets/01.safetensors"] not in hub.files.values()
    assert (space / "holiday.jpg").exists()


def test_someone_elses_folder_is_left_alone(tmp_path):
    (tmp_path / "app.py").write_text("mine")
    assert "Name a new folder" in command("reenact-demo", "space", tmp_path, "--overwrite").stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_target_comes_from_the_hub(tmp_path, hub, photo):
    hub.files["people/him.safetensors"] = target_path("blend").read_bytes()

    def run(target):
        return command("reenact", "run", photo, "--out", tmp_path / "out.png", "--target", target, **hub.environment)

    assert run("hf://me/faces/her.safetensors").stderr.startswith("hf://me/faces/her.safetensors: the target could not")
    assert "OWNER/REPO/FILE" in run("hf://me/faces").stderr
    assert run("hf://me/faces/people/him.safetensors").returncode == 0
    downloaded = (tmp_path / "out.png").read_bytes()
    assert run("blend").returncode == 0 and (tmp_path / "out.png").read_bytes() == downloaded
