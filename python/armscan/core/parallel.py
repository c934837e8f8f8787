"""Cores: how many to use, and ordered maps over them."""

import os
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

from armscan.core.errors import InputError

# This many chunks even out the work, and are few enough that sending them costs little.
_CHUNKS_A_WORKER = 16


def thread_count(threads: int | None) -> int:
    """`threads`, or every core that this process may use."""
    if threads is None:
        return os.process_cpu_count() or 1
    return threads


def check_part(part: int, parts: int) -> None:
    if not 0 <= part < parts:
        raise InputError(f"There is no part {part} of {parts}. Parts are numbered from 0 to {parts - 1}.")


def ordered_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None
) -> Iterator[Result]:
    """`map` on threads. It runs only a few items ahead of its reader, so memory stays bounded."""
    workers = thread_count(threads)
    if workers == 1:
        yield from map(function, items)
        return
    yield from _in_order(ThreadPoolExecutor(workers), function, items, workers)


def forked_map[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], threads: int | None
) -> Iterator[Result]:
    """`ordered_map` for work in many small numpy steps, on which threads would queue for Python's lock.

    Copies of this process do the work, so `function` must change nothing, and its results must pickle.
    """
    workers = min(thread_count(threads), len(items))
    if workers < 2 or not _can_fork():
        yield from ordered_map(function, items, max(workers, 1))
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    size = max(1, len(items) // (_CHUNKS_A_WORKER * workers))

    def chunk(first: int) -> list[Result]:
        return list(map(function, items[first : first + size]))

    pool = ProcessPoolExecutor(workers, get_context("fork"), _adopt, (chunk,))
    # Python warns of any other thread, but the workers use nothing that a progress bar's could hold.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        pool.submit(int)
    for results in _in_order(pool, _work_on, range(0, len(items), size), workers):
        yield from results


def _can_fork() -> bool:
    """macOS's libraries do not survive a fork, and a worker of the caller's own pool may have no children."""
    from multiprocessing import current_process

    return sys.platform == "linux" and not current_process().daemon


def _in_order[Item, Result](
    pool: Executor, function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


_work: Callable[[int], Any]


def _adopt(work: Callable[[int], Any]) -> None:
    """Start a worker, which leaves signals to its parent and does not outlive it."""
    from multiprocessing import parent_process

    def follow(parent: Any) -> None:
        parent.join()
        os._exit(1)

    global _work
    _work = work
    # A worker flushes these as it ends, and another thread may have held their locks at the fork.
    sys.stdout = sys.stderr = None
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=follow, args=(parent_process(),), daemon=True).start()


def _work_on(index: int) -> Any:
    return _work(index)
