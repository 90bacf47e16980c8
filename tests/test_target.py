import json

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

from reenact import ReenactError, Target
from reenact.targets.lookup import bundled_targets


def test_the_bundled_target(target):
    path = bundled_targets()["grid-s1"]
    assert target.consent == (
        "Volunteer in the GRID research corpus (CC BY 4.0); for research illustration; "
        "no consent to reenactment is recorded"
    )
    assert path.stat().st_size < 8e6 and target.consent in " ".join(path.with_suffix(".md").read_text().split())


def test_three_bundled_people_do_not_exist_and_one_is_the_default():
    nobodies = {name: path for name, path in bundled_targets().items() if not Target.load(path).info.real_person}
    assert sorted(nobodies) == ["blend", "blend-2", "blend-3"] and Target.load().name == "blend"
    assert all(
        path.stat().st_size < 7e6 and Target.load(path).portrait().shape == (512, 512, 3) for path in nobodies.values()
    )


def test_a_saved_target_draws_the_same(target, tmp_path):
    target.save(tmp_path / "顔.safetensors")
    loaded = Target.load(tmp_path / "顔.safetensors")
    assert loaded.info == target.info
    np.testing.assert_array_equal(loaded.portrait(), target.portrait())


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-100],
        lambda data: data[:-100] + bytes([data[-100] ^ 1]) + data[-99:],
        lambda data: data.replace(b"consent", b"content"),
        lambda data: b"",
        lambda data: b"\x80\x04 a pickle",
    ],
)
def test_a_damaged_file_is_refused(tmp_path, damage):
    (tmp_path / "a.safetensors").write_bytes(damage(bundled_targets()["grid-s1"].read_bytes()))
    with pytest.raises(ReenactError, match=r"a\.safetensors: .*damaged"):
        Target.load(tmp_path / "a.safetensors")


def test_foreign_older_and_newer_files_are_told_apart(target, tmp_path):
    with safe_open(bundled_targets()["grid-s1"], "numpy") as file:
        header = json.loads(file.metadata()["face-reenact"])
    other = [({"face-reenact": json.dumps(header | {"format": n})}, cause) for n, cause in ((4, "newer"), (1, "older"))]
    for metadata, cause in [(None, "not a target"), *other]:
        save_file(target.tensors, tmp_path / "a.safetensors", metadata)
        with pytest.raises(ReenactError, match=cause):
            Target.load(tmp_path / "a.safetensors")


def test_an_unknown_name_lists_the_known():
    with pytest.raises(ReenactError, match=r"nobody: no such target.*grid-s1"):
        Target.load("nobody")
