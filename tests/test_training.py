import logging
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from clips import read_clip, write_clip
from faces import scene
from PIL import Image

from reenact import ReenactError, Reenactor, Target, prepare, train
from reenact.lfc.fitting.footage import Footage
from reenact.training import clips, job, preparing

CONSENT = "Drawn by the bundled target, for a test"


@pytest.fixture(scope="module")
def prepared(clip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared") / "footage"
    prepare(clip, folder)
    return folder


def stop_in(stage, share=0.5):
    def progress(now, done, total):
        if now == stage and done >= share * total:
            raise KeyboardInterrupt

    return progress


def test_the_default_path(clip, performance, tmp_path):
    stages = {}
    out = tmp_path / "me.safetensors"
    learned = train(
        clip, out, consent=CONSENT, minutes=0.05, progress=lambda name, done, total: stages.update({name: done / total})
    )
    loaded = Target.load(out)
    assert (loaded.name, loaded.consent, loaded.info) == ("me", CONSENT, learned.info)
    assert loaded.info.steps > 0 and loaded.info.scores.face_psnr > 30 and loaded.info.scores.frames == 4
    assert len(stages) == 6 and set(stages.values()) == {1}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["me.preview.png", "me.safetensors"]
    assert Image.open(tmp_path / "me.preview.png").size == (4 * 256, 3 * 256)
    assert cv2.PSNR(Reenactor(loaded, label=False).frame(scene((99, 99))), performance[1][0]) > 22


@pytest.mark.parametrize("size", [256, 512])
def test_the_papers_preset_trains_and_runs_through_the_same_path(performance, tmp_path, size):
    source = write_clip(tmp_path / "a.mp4", performance[1][:3])
    out = tmp_path / "paper.safetensors"
    train(source, out, consent=CONSENT, preset="paper", size=size, minutes=0.001, features="resnet18", device="cpu")
    loaded = Target.load(out)
    assert {name.split(".")[0] for name in loaded.tensors} == {
        "neutral",
        "turns",
        "generator",
    } and loaded.info.steps >= 1
    Reenactor(loaded, converter="paper").run(source, tmp_path / "out.mp4")
    assert [picture.shape for picture in read_clip(tmp_path / "out.mp4")[0]] == [(size, size, 3)] * 3


def test_folders_and_videos_together_less_the_frames_without_a_face(performance, tmp_path, caplog):
    folder = tmp_path / "photos"
    folder.mkdir()
    for i, picture in enumerate([*performance[1][:6], scene((256, 256))]):
        Image.fromarray(picture).save(folder / f"{i}.JPG")
    (folder / "7.JPG").write_bytes((folder / "0.JPG").read_bytes()[:3000])
    Image.fromarray(performance[1][0]).save(folder / "earlier.preview.png")
    (folder / "notes.txt").write_text("not a picture")
    (folder / "._0.JPG").write_text("what macOS leaves")
    video = write_clip(tmp_path / "a.mp4", performance[1][:10] + [scene((256, 256))] * 2)
    with caplog.at_level(logging.INFO):
        learned = train([folder, video], tmp_path / "t.safetensors", consent=CONSENT, minutes=0, size=512)
    assert "7.JPG: the file cannot be read" in caplog.text
    assert "16 of 19 frames" in caplog.text and learned.info.frames == 16 and learned.info.scores is None
    assert cv2.PSNR(cv2.resize(learned.portrait(), (256, 256)), performance[1][0]) > 20


def test_one_frame_is_enough(photo, tmp_path):
    learned = train(photo, tmp_path / "t.safetensors", consent=CONSENT, minutes=0)
    assert cv2.PSNR(Reenactor(learned, label=False).photo(photo), np.asarray(Image.open(photo))) > 20


def test_the_other_look_leaves_no_trace(performance, tmp_path):
    pictures = performance[1][:30] + [picture[..., ::-1] for picture in performance[1][30:]]
    learned = train(write_clip(tmp_path / "a.mp4", pictures), tmp_path / "t.safetensors", consent=CONSENT, minutes=0)
    assert learned.info.frames == 30
    np.testing.assert_allclose(learned.portrait().mean((0, 1)), pictures[0].mean((0, 1)), atol=4)


@pytest.mark.parametrize("stage", ["Finding the face", "Framing the head", "Fitting the prior", "Scoring"])
def test_an_interrupted_run_resumes_where_it_was(clip, prepared, tmp_path, monkeypatch, stage):
    monkeypatch.setattr(clips, "SAVE_EVERY", 0)
    monkeypatch.setattr(preparing, "SAVE_EVERY", 0)
    out, seen = tmp_path / "t.safetensors", []
    with pytest.raises(KeyboardInterrupt):
        train(clip, out, consent=CONSENT, minutes=0, progress=stop_in(stage))
    assert not out.exists()
    learned = train(clip, out, consent=CONSENT, minutes=0, progress=lambda *report: seen.append(report))
    first, done, total = next(report for report in seen if report[1] < report[2])
    assert first == stage and (done > total / 2 or stage in ("Fitting the prior", "Scoring"))
    assert learned.info.frames == len(Footage.load(prepared).usable) and learned.info.scores.face_psnr > 30


@pytest.mark.parametrize("stage", ["Framing the head", "Fitting the prior"])
def test_a_large_face_gets_512_px_even_after_an_interruption(people, tmp_path, stage):
    with pytest.raises(KeyboardInterrupt):
        train(people[0], tmp_path / "t", consent=CONSENT, progress=stop_in(stage, 0))
    train(people[0], tmp_path / "t", consent=CONSENT)
    loaded = Target.load(tmp_path / "t")
    assert loaded.size == 512 and loaded.portrait().shape == (512, 512, 3)


def test_prepare_chooses_the_size_too_unless_it_is_given(people, prepared, tmp_path):
    prepare(people[0], tmp_path / "chosen")
    prepare(people[0], tmp_path / "given", size=256)
    sizes = [Footage.load(folder).size for folder in (prepared, tmp_path / "chosen", tmp_path / "given")]
    assert sizes == [256, 512, 256]


def test_the_papers_preset_stays_at_256_px_or_says_why_not(people, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(job, "new_trainer", lambda *_: None)
    options = {"consent": CONSENT, "preset": "paper", "device": "cpu"}
    with pytest.raises(KeyboardInterrupt):
        train(people[0], tmp_path / "t", progress=stop_in("Framing the head"), **options)
    assert np.load(tmp_path / "t.training/frames.npy").shape == (1, 256, 256, 3)
    prepare(people[0], tmp_path / "prepared")
    with pytest.raises(ReenactError, match="nothing to draw with"):
        train(tmp_path / "prepared", tmp_path / "u", minutes=0, **options)
    assert "prepare with --size 256" in caplog.text


def test_progress_is_not_shared_between_framings(photo, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(photo, tmp_path / "t", consent=CONSENT, progress=stop_in("Fitting the prior", 0))
    with pytest.raises(ReenactError, match="unfinished run"):
        train(photo, tmp_path / "t", consent=CONSENT, full_frame=True)


def test_a_killed_run_resumes_with_its_steps(prepared, tmp_path):
    out = tmp_path / "t.safetensors"
    script = f"""
import os, reenact.plumbing.files
reenact.plumbing.files.SAVE_EVERY = 0.5
def die(stage, done, total):
    if stage == "Training the generator" and done > 2:
        os._exit(9)
reenact.train({str(prepared)!r}, {str(out)!r}, consent="a test", minutes=1, progress=die)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    saved, seen = torch.load(tmp_path / "t.safetensors.training/adversarial.pt"), []
    minutes = (saved["seconds"] + 1e-3) / 60
    learned = train(prepared, out, consent=CONSENT, minutes=minutes, progress=lambda stage, *_: seen.append(stage))
    assert saved["seconds"] > 1.5 and learned.info.steps == saved["steps"] + 1 and "Fitting the prior" not in seen


def test_another_runs_progress_is_neither_used_nor_lost(prepared, photo, tmp_path):
    out = tmp_path / "t.safetensors"
    with pytest.raises(KeyboardInterrupt):
        train(prepared, out, consent=CONSENT, minutes=0, progress=stop_in("Scoring"))
    with pytest.raises(ReenactError, match="unfinished run"):
        train(photo, out, consent=CONSENT, minutes=0)
    assert (tmp_path / "t.safetensors.training/prior.safetensors").exists()
    assert train(photo, out, consent=CONSENT, minutes=0, overwrite=True).info.frames == 1


def test_two_runs_cannot_share_an_output(photo, tmp_path):
    out, refused = tmp_path / "t.safetensors", []

    def meanwhile(stage, *_):
        if stage == "Framing the head":
            with pytest.raises(ReenactError, match="another run") as error:
                train(photo, out, consent=CONSENT, minutes=0)
            refused.append(error)

    train(photo, out, consent=CONSENT, minutes=0, progress=meanwhile)
    assert refused


@pytest.mark.parametrize("name", ["t.safetensors", "t.preview.png", "t.safetensors.training/mine.txt"])
def test_nothing_is_overwritten_unasked(photo, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("precious")
    with pytest.raises(ReenactError, match=name.split("/")[0]):
        train(photo, tmp_path / "t.safetensors", consent=CONSENT, minutes=0)
    assert (tmp_path / name).read_text() == "precious"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"consent": " "}, "consent"),
        ({"size": 300}, "size"),
        ({"size": 0}, "size"),
        ({"minutes": -1}, "minutes"),
        ({"minutes": float("nan")}, "minutes"),
        ({"preset": "slow"}, "preset"),
        ({"preset": "paper"}, "nothing to draw with"),
        ({"device": "abacus", "minutes": 1}, "abacus"),
        ({"face": 2}, "no face number 2"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(photo, tmp_path, options, cause):
    with pytest.raises(ReenactError, match=cause):
        train(photo, tmp_path / "t.safetensors", **{"consent": CONSENT, "minutes": 0} | options)
    assert not list(tmp_path.iterdir())


def test_prepared_footage_trains_without_dlib_pyav_or_gradio(prepared, tmp_path):
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["dlib", "av", "gradio", "pillow_heif"]))
from reenact.commands.cli import main
sys.argv[1:] = ["train", {str(prepared)!r}, "--out", "t.safetensors", "--consent", "a test", "--minutes", "0.01"]
main()
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert Target.load(tmp_path / "t.safetensors").info.steps > 0


def test_previews_come_while_the_generator_trains(clip, tmp_path):
    sheets = []
    train(clip, tmp_path / "t.safetensors", consent="a test", minutes=0.01, preview=sheets.append)
    assert len(sheets) == 1 and cv2.PSNR(sheets[0][:256], sheets[0][512:]) > 24  # real frames above, drawn ones below
