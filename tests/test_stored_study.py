"""A study as the first format stored it. Every release must read it as it is: never write these files again."""

import csv
import json
import shutil
from dataclasses import astuple
from pathlib import Path

import pytest
from serving import invoke

from study.cli import app
from study.collect.messages import Answer, Arrival, Wanted
from study.collect.opening import opened_study
from study.design.schedule import trials_of

STORED = Path(__file__).parent / "stored" / "study"
UNFINISHED = "F6944C80AD869BFA"  # p004's resume code
POSE = "expression and posture"
SLOT_2 = [
    ("practice", POSE, "ZetaGAN", "one", None),
    ("rated", POSE, "Qface2Qface", "two", None),
    ("rated", POSE, "Xours", "two", None),
    ("same", POSE, None, "two", None),
    ("rated", POSE, "ZetaGAN", "two", None),
    ("rated", "identity", "Qface2Qface", "two", None),
    ("told", "identity", None, "two", 1),
    ("rated", "identity", "Xours", "two", None),
    ("rated", "identity", "ZetaGAN", "two", None),
]


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


def test_it_reports_the_same_figures(stored):
    report = json.loads(invoke(app, "report", stored, "--format", "json"))
    counts = {"planned": 4, "started": 3, "finished": 2, "unfinished": 1, "withdrawn": 1, "excluded": 0, "included": 2}
    assert report["counts"] == counts | {"unfinished_included": 0, "ratings": 12}
    assert (report["excluded"], report["unfinished"]) == ({}, {"p004": "unfinished"})
    assert [finding["question"] for finding in report["findings"]] == [POSE, "identity"]
    for finding in report["findings"]:
        assert [(row["method"], row["shares"], row["weighted_average"]) for row in finding["table"]] == [
            ("Qface2Qface", [0, 0, 1, 0, 0], 3),
            ("Xours", [0, 0, 0, 0.5, 0.5], 4.5),
            ("ZetaGAN", [0.5, 0.5, 0, 0, 0], 1.5),
        ]
        assert finding["table"][1]["ci_high"] == pytest.approx(4.5 + 12.706205 / 2)  # Student's t, one degree


def test_it_exports_the_same_rows(stored):
    assert invoke(app, "export", stored) == (STORED / "export.csv").read_text("utf-8")


def test_its_unfinished_participant_goes_on_with_the_same_trials(stored):
    index = json.loads((stored / "media" / "index.json").read_text())
    with opened_study(stored) as study:
        assert list(map(astuple, trials_of(study.plan, 2))) == SLOT_2
        assert (
            study.state(Arrival(prolific_pid="abc123", prolific_study="s1", prolific_session="e1", own_link=True))[
                "code"
            ]
            == "5FFFAF34"
        )
        assert study.state(Arrival(token=UNFINISHED))["position"] == 3
        shown = study.clip(Wanted(token=UNFINISHED, position=4, side="right"))
        assert shown == (stored / "media" / f"{index['ZetaGAN']['two']}.mp4").read_bytes()
        for position in range(3, 9):
            state = study.rate(Answer(token=UNFINISHED, position=position, score=4, response_ms=1))
    rows = [row for row in csv.DictReader(invoke(app, "export", stored).splitlines()) if row["participant"] == "p004"]
    answered = [(row["trial_kind"], row["question"], row["method"] or None, row["stimulus"]) for row in rows]
    assert state["page"] == "done" and answered == [trial[:4] for trial in SLOT_2]
