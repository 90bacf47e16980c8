import pytest
from faces import talking

from reenact import Target


@pytest.fixture(scope="session")
def target():
    return Target.load()


@pytest.fixture(scope="session")
def performance(target):
    """Two seconds of the bundled target talking: the landmarks, and the pictures drawn for them."""
    track = talking(target.neutral, 50)
    return track, [target.renderer("cpu").render(points) for points in track]


@pytest.fixture(scope="session")
def clip(performance, tmp_path_factory):
    from clips import write_clip

    return write_clip(tmp_path_factory.mktemp("clip") / "talking.mp4", performance[1], sound="aac")


@pytest.fixture(scope="session")
def photo(performance, tmp_path_factory):
    from PIL import Image

    path = tmp_path_factory.mktemp("photo") / "face.png"
    Image.fromarray(performance[1][5]).save(path)
    return path


@pytest.fixture(scope="session")
def demo(target, tmp_path_factory):
    """The address of `reenact-demo`, whose owner also offers a target with markup for its name and statement."""
    from serving import MARKUP, server

    folder = tmp_path_factory.mktemp("demo")
    Target(target.info.model_copy(update={"name": MARKUP, "consent": MARKUP}), target.tensors).save(folder / "odd")
    options = "--target", "grid-s1", "--target", "odd", "--streams", 2
    with server("reenact-demo", *options, cwd=folder, TMPDIR=str(folder)) as (address, _):
        yield address
