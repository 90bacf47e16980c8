"""Target files that every later release must open whole. Never remake one; for a new format, add another.

Each picture beside them was drawn by a release that wrote that format.
"""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from faces import moved, open_mouth, smiling
from readings import acted
from safetensors.numpy import load_file

from reenact import Target
from reenact.face.landmarks import box
from reenact.lfc.gan.networks import Generator
from reenact.media.pictures import read_picture
from reenact.settings import PRESETS
from reenact.targets.file_format import FILE
from reenact.tracking.follower import Follower

STORED = Path(__file__).parent / "stored"
released = pytest.mark.parametrize("name", ["released-grid-s1", "released-blend"])


@pytest.mark.parametrize(("version", "least"), [(2, 32), (3, 45)])
def test_a_small_target_with_a_generator_and_a_full_frame(version, least):
    target = Target.load(STORED / f"target-{version}.safetensors")
    assert (target.name, target.size, target.info.frames, target.info.real_person) == ("stored 顔", 256, 2, False)
    assert target.consent == "No real person: learned from pictures of the bundled blend-2"
    assert target.part("generator") and "no blink seen" in target.info.lacks
    drawn = target.renderer("cpu").draw(moved(smiling(target.neutral), (3, 1), 0.05))
    assert cv2.PSNR(target.full_frame("cpu").pasted(drawn), read_picture(STORED / f"target-{version}.png")) > least


@released
def test_a_released_target_keeps_all_that_it_holds_and_draws_as_it_did(name):
    target, stored = Target.load(path := STORED / f"{name}.safetensors"), load_file(path)
    for key, value in stored.items():
        if key not in ("turns", "prior.texture", "prior.background"):  # these are worked out again
            np.testing.assert_array_equal(target.tensors[key][tuple(map(slice, value.shape))], value, key)
    rest, then = target.neutral, np.hsplit(read_picture(STORED / f"{name}.webp"), 2)
    assert cv2.PSNR(target.portrait("cpu"), then[0]) > 40
    face = moved(open_mouth(rest, 0.05), (2, 1), 0.03)
    assert cv2.PSNR(target.renderer("cpu").draw(face)[box(face)], then[1][box(face)]) > 32


@released
def test_a_released_target_gains_a_head_and_is_saved_with_it(name, tmp_path):
    target = Target.load(STORED / f"{name}.safetensors")
    assert np.degrees(Follower().photo(target.renderer("cpu").render([acted(35)])[0]).reading.pose.yaw) > 27
    target.save(tmp_path / "again.safetensors")
    assert FILE.load(tmp_path / "again.safetensors")[2] == 3
    assert Target.load(tmp_path / "again.safetensors").checksum == target.checksum


def test_a_format_2_target_of_the_paper_preset_is_unchanged(tmp_path):
    old = Target.load(STORED / "target-2.safetensors")
    info = old.info.model_copy(update={"settings": old.info.settings.model_copy(update={"preset": "paper"})})
    tensors = {f"generator.{name}": x.half().numpy() for name, x in Generator(PRESETS["paper"]).state_dict().items()}
    made = Target(info, tensors | {"neutral": old.neutral, "turns": np.full((2, 2), 0.415)})
    replace(FILE, version=2).save(tmp_path / "paper.safetensors", info, made.tensors)
    loaded = Target.load(tmp_path / "paper.safetensors")
    assert loaded.checksum == made.checksum and loaded.renderer("cpu").render([acted(20)]).shape == (1, 256, 256, 3)
