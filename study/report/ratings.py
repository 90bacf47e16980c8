"""Ratings as the analysis takes them."""

from dataclasses import dataclass, field

import pandas as pd

from study.design.plan import SCALE

KEYS = ["question", "participant", "stimulus", "method"]
PERSONAL = ["exclusion", "age", "gender"]
UNFINISHED = "unfinished"


@dataclass(frozen=True, kw_only=True)
class Ratings:
    rows: pd.DataFrame  # KEYS and `score`, for the rated trials alone
    people: pd.DataFrame  # by participant: `exclusion` ("" if none) and, where known, `age` and `gender`
    questions: list[str]
    methods: list[str]
    sat_out: set[tuple[str, str]]  # (question, method)
    scale: list[str] = field(default_factory=lambda: SCALE)
    planned: int | None = None
    withdrawn: int | None = None
