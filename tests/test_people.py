"""Footage is of one person, or is said not to be."""

import cv2
import numpy as np
import pytest
from clips import write_clip
from faces import dimmed, moved, open_mouth, smiling
from PIL import Image
from serving import command

from reenact import ReenactError, Target, train
from reenact.face import likeness
from reenact.lfc.fitting.footage import Footage
from reenact.training.job import prepare

PEOPLE = ("blend", "blend-2", "grid-s1")


def drawn(name, change=lambda face: face):
    target = Target.load(name)
    return target.renderer().draw(points := change(target.neutral)), points


def saved(path, picture):
    Image.fromarray(picture).save(path)
    return path


def test_a_face_is_nearer_to_itself_smiling_dim_or_tilted_than_to_anyone_else():
    changes = smiling, lambda face: open_mouth(face, 0.1), lambda face: moved(face, (10, 5), 0.2)
    views = [
        [drawn(name), (dimmed([drawn(name)[0]], 0.4)[0], drawn(name)[1]), *(drawn(name, one) for one in changes)]
        for name in PEOPLE
    ]
    described = np.array([likeness.describe(*view) for person in views for view in person])
    who = np.repeat(range(len(PEOPLE)), 5)
    apart = likeness.distances(described[::5], described) > likeness.APART  # from each plain portrait
    assert (apart == (who[::5, None] != who)).all()


def test_the_command_refuses_one_photo_each_of_two_people(people, tmp_path):
    done = command("reenact", "train", *people, "--out", tmp_path / "t", "--consent", "A test")
    assert done.returncode == 1 and not list(tmp_path.iterdir())
    assert f"more than one person: one in {people[0]}, and another in {people[1]}. Give" in done.stderr


def test_a_long_video_does_not_outvote_another_persons_photo(clip, people, tmp_path):
    with pytest.raises(ReenactError, match=r"one in .*talking\.mp4, and another in .*bob\.png"):
        train([clip, people[1]], tmp_path / "t", consent="A test", minutes=0)


def test_files_that_give_nothing_are_named(people, tmp_path, caplog):
    smile = saved(tmp_path / "smile.png", drawn("blend", smiling)[0])
    wall = saved(tmp_path / "wall.png", np.full((300, 300, 3), 128, np.uint8))
    target = train([people[1], people[0], smile, wall], tmp_path / "t", consent="A test")
    assert target.info.frames == 2
    stranger, faceless = (record.getMessage() for record in caplog.records if record.levelname == "WARNING")
    assert f"and another in {people[1]}. Only the first is learned." in stranger
    for stray, complaint in ((people[1], "more than one person"), (wall, "Nothing can be learned from .*wall")):
        with pytest.raises(ReenactError, match=complaint):
            train([stray, people[0], smile], tmp_path / "u", consent="A test", every_file=True)
    assert faceless == f"Nothing is learned from {wall}: no whole face was found there."


def test_someone_else_after_a_cut_is_left_out_with_the_time(tmp_path, caplog):
    first, second = (cv2.resize(drawn(name)[0], (256, 256), interpolation=cv2.INTER_AREA) for name in PEOPLE[:2])
    prepare(write_clip(tmp_path / "cut.mp4", [first] * 30 + [second] * 60), tmp_path / "prepared")
    assert "cut.mp4 at 0:01, and another in" in caplog.text and "cut.mp4 at 0:00. Only the first" in caplog.text
    assert Footage.load(tmp_path / "prepared").usable.min() >= 30


@pytest.mark.parametrize("face", [None, 2])
def test_a_second_face_in_the_picture_is_said_unless_one_was_chosen(people, tmp_path, caplog, face):
    anna, bob = (np.asarray(Image.open(photo)) for photo in people)
    smaller = cv2.copyMakeBorder(cv2.resize(anna, (384, 384)), 64, 64, 0, 0, cv2.BORDER_REPLICATE)
    prepare(saved(tmp_path / "both.png", np.hstack([smaller, bob])), tmp_path / "prepared", face=face)
    assert ("both.png shows more than one person. Number 2 from the left" in caplog.text) == (face is None)
