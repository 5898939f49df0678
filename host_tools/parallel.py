"""Work spread over every core, with a progress bar when someone is watching."""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from functools import partial
from typing import Any, TypeVar

from edge.errors import EdgeError

T = TypeVar("T")
R = TypeVar("R")

_job: list[Any] = []  # in a worker: the function and the items that it inherited


def cores() -> int:
    """The cores that this process may use, which `taskset` can narrow."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def each(function: Callable[[T], R], items: Sequence[T], label: str = "") -> list[R]:
    """`function` of each item, in order. Only its result is sure to reach the caller.

    On Linux the workers are forks. They start in milliseconds and inherit `function` and all that
    it refers to, so only results are pickled. Elsewhere they are threads.
    """
    workers = min(cores(), len(items))
    if workers < 2 or _job:
        return list(_progress(map(function, items), len(items), "" if _job else label))
    pool, work = _pool(workers, function, items)
    try:
        results = pool.map(
            work, range(len(items)), chunksize=min(len(items) // workers // 32 + 1, 32)
        )
        return list(_progress(results, len(items), label))
    except BrokenExecutor:
        raise EdgeError("a worker process was killed; is the machine out of memory?") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _pool(
    workers: int, function: Callable[[T], R], items: Sequence[T]
) -> tuple[Executor, Callable[[int], R]]:
    from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
    from multiprocessing import get_context

    if sys.platform == "linux":
        adopt = partial(_adopt, function, items)
        return ProcessPoolExecutor(workers, get_context("fork"), adopt), _work
    return ThreadPoolExecutor(workers), lambda index: function(items[index])


def _adopt(function: Callable[[T], R], items: Sequence[T]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    _job[:] = function, items


def _work(index: int) -> Any:
    function, items = _job
    return function(items[index])


def _progress(results: Iterable[R], total: int, label: str) -> Iterator[R]:
    if label and sys.stderr.isatty():
        from tqdm import tqdm

        tqdm.monitor_interval = 0  # its watchdog thread would be alive at the next fork
        return iter(tqdm(results, desc=label, total=total, leave=False))
    return iter(results)
