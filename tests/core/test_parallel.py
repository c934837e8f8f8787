import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import BrokenExecutor

import pytest

from armscan.core.errors import InputError
from armscan.core.parallel import forked_map, ordered_map

linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems use threads")


@pytest.mark.parametrize("mapped", [ordered_map, forked_map])
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("items", [0, 1, 7, 1001])
def test_results_come_in_order(mapped, threads, items):
    assert list(mapped(lambda item: item + items, range(items), threads)) == list(range(items, 2 * items))


@pytest.mark.parametrize("mapped", [ordered_map, forked_map])
def test_a_workers_error_reaches_the_caller(mapped):
    def refuse(item):
        raise InputError(f"item {item}")

    with pytest.raises(InputError, match="item 0"):
        list(mapped(refuse, range(50), 2))
    assert not multiprocessing.active_children()


def workers_used(_=None):
    return set(forked_map(lambda _: os.getpid(), range(8), 2)) - {os.getpid()}


@linux
def test_work_is_forked_except_inside_a_callers_pool():
    assert workers_used()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map(workers_used, [0]) == [set()]


@linux
def test_a_killed_worker_is_an_error_and_not_a_hang():
    with pytest.raises(BrokenExecutor):
        list(forked_map(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(4), 2))


@linux
def test_workers_end_with_a_killed_parent():
    work = "lambda _: (os.write(1, b'%d\\n' % os.getpid()), time.sleep(600))"
    program = (
        f"import os, time; from armscan.core.parallel import forked_map; list(forked_map({work}, [0, 1], 2))"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        workers = [int(parent.stdout.readline()) for _ in range(2)]
        assert parent.pid not in workers
        parent.kill()
        # The pipe closes only when every process that holds it has ended.
        assert parent.communicate(timeout=60)[0] == b""
