from concurrent.futures import ThreadPoolExecutor
from functools import partial

import torch

from reenact.plumbing.threads import mapped


def test_workers_keep_torch_to_one_core_and_leave_other_threads_alone(request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)
    assert list(mapped(lambda _: torch.get_num_threads(), range(6), 2)) == [1] * 6
    with ThreadPoolExecutor(1) as later:
        assert torch.get_num_threads() == later.submit(torch.get_num_threads).result() == 2


def test_results_come_in_order_and_the_input_is_not_read_far_ahead():
    items = iter(range(100))
    results = mapped(lambda item: item * item, items, 2)
    assert [next(results) for _ in range(3)] == [0, 1, 4]
    assert next(items) == 7
