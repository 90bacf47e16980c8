"""Whom a plan's rules leave out. The report and the giving of slots both follow this."""

from collections.abc import Sequence
from typing import Any

from study.design.plan import Exclusions
from study.design.schedule import SAME_NEEDS


def rules_broken(answers: Sequence[Any], rules: Exclusions) -> list[str]:
    """A phrase for each reason to exclude the participant who gave these rows of the `ratings` table."""
    failed = [
        f"gave {a.score} to the reference against itself" for a in answers if a.kind == "same" and a.score < SAME_NEEDS
    ]
    failed += [f"gave {a.score} when told to give {a.told}" for a in answers if a.kind == "told" and a.score != a.told]
    scores = [answer.score for answer in answers if answer.kind == "rated"]
    reasons = failed if 0 < rules.failed_checks <= len(failed) else []
    if rules.one_score_throughout and len(scores) > 1 and len(set(scores)) == 1:
        reasons.append("gave one score throughout")
    return reasons
