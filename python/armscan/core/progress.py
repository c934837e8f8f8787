"""Progress of long stages, as log records: the library never prints."""

import logging
from collections.abc import Iterable, Iterator

log = logging.getLogger("armscan")


def advance(task: str, done: float, total: float) -> None:
    """Say how far `task` has come. The record's `progress` attribute is (task, done, total)."""
    log.debug("%s: %s of %s", task, done, total, extra={"progress": (task, done, total)})


def tracked[Item](task: str, items: Iterable[Item], total: int) -> Iterator[Item]:
    """Yield `items`, advancing `task` by steps of about a thousandth."""
    advance(task, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        if done % (total // 1000 + 1) == 0 or done == total:
            advance(task, done, total)
