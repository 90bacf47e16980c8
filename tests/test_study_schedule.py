from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from studies import plan_of

from study.design.schedule import rated_trials, trials_of, williams_row


@pytest.mark.parametrize("seed", range(40))
def test_everything_is_rated_equally_often_and_never_twice_by_one_person(seed):
    random = np.random.default_rng(seed)
    methods, clips, people = (int(n) for n in random.integers((2, 1, 1), (7, 12, 50)))
    skip = ["m0"] * (seed % 2)
    cells = (2 * methods - len(skip)) * clips
    plan = plan_of(methods, clips, people, int(random.integers(1, cells + 1)), seed, skip)
    schedules = [rated_trials(plan, slot) for slot in range(people)]
    assert all(len(set(trials)) == len(trials) == plan.rated for trials in schedules)
    counts = Counter(trial for trials in schedules for trial in trials)
    least, spare = divmod(people * plan.rated, cells)
    assert sorted(counts.values()) == [least] * (cells - spare) * (least > 0) + [least + 1] * spare
    assert not any(trial.method in skip for trial in counts if trial.question == "identity")


@pytest.mark.parametrize(("methods", "clips"), [(2, 4), (3, 6), (3, 20), (6, 9), (9, 8)])
def test_by_default_each_method_and_question_takes_each_place_equally_often(methods, clips):
    plan = plan_of(methods, clips)
    schedules = [rated_trials(plan, slot) for slot in range(36)]
    assert len(set(Counter(trial for trials in schedules for trial in trials).values())) == 1
    for place in zip(*schedules, strict=True):
        assert set(Counter((trial.question, trial.method) for trial in place).values()) == {36 // (2 * methods)}
    firsts = ({(t.question, t.clip): t.method for t in trials[::-1]} for trials in schedules)
    assert len(set(Counter(method for first in firsts for method in first.values()).values())) == 1
    for trials in schedules:  # so that tests are paired on the same clips
        assert len({frozenset(t.clip for t in trials if t.method == method) for method in plan.methods}) == 1


@pytest.mark.parametrize(("methods", "clips", "rated"), [(3, 2, 10), (4, 10, 35), (3, 9, 45)])
def test_adding_a_skip_drops_its_trials_and_keeps_the_pairing(methods, clips, rated):
    plan = plan_of(methods, clips, skip=["m0"])
    for trials in (rated_trials(plan, slot) for slot in range(36)):
        assert len(trials) == rated and set(Counter(trial.clip for trial in trials).values()) == {2 * methods - 1}


@pytest.mark.parametrize("count", range(2, 9))
def test_each_method_follows_each_other_equally_often(count):
    follows = Counter(pair for row in range(2 * count) for pair in pairwise(williams_row(count, row)))
    assert len(follows) == count * (count - 1) and set(follows.values()) == {2}


def test_the_seed_alone_fixes_the_order():
    orders = [trials_of(plan_of(3, 6, people, 12, seed), 4) for people, seed in ((36, 1), (72, 1), (36, 2))]
    assert orders[0] == orders[1] != orders[2]


@pytest.mark.parametrize("trials", [1, 2, 12])
def test_practice_comes_first_and_both_checks_are_there(trials):
    first, *rest = trials_of(plan_of(3, 6, 36, trials), 7)
    assert first.kind == "practice" and first.clip not in {trial.clip for trial in rest}
    assert Counter(trial.kind for trial in rest) == {"rated": trials, "same": 1, "told": 1}
