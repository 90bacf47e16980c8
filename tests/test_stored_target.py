"""A target file that every later release must open whole. Never remake it; for a new format, add another."""

from pathlib import Path

import cv2
from faces import moved, smiling

from reenact import Target
from reenact.media.pictures import read_picture

STORED = Path(__file__).parent / "stored"


def test_format_2():
    target = Target.load(STORED / "target-2.safetensors")
    assert (target.name, target.size, target.info.frames, target.info.real_person) == ("stored 顔", 256, 2, False)
    assert target.consent == "No real person: learned from pictures of the bundled blend-2"
    assert target.part("generator") and "no blink seen" in target.info.lacks
    drawn = target.renderer("cpu").draw(moved(smiling(target.neutral), (3, 1), 0.05))
    assert cv2.PSNR(target.full_frame("cpu").pasted(drawn), read_picture(STORED / "target-2.png")) > 45
