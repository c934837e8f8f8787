"""The one error class for bad input, and how to tell a lack of memory from it."""


class InputError(Exception):
    """Input that armscan cannot use. The message names the file, the cause and the way out."""


# torch, ONNX Runtime, the loader and Python's threads each report a failed allocation in words of their own.
_ALLOCATION_FAILURES = (
    *("can't allocate memory", "cannot allocate memory", "failed to allocate memory", "bad_alloc"),
    *("failed to map segment", "can't start new thread"),
)


def is_out_of_memory(error: BaseException) -> bool:
    """Whether `error` comes from a lack of memory, and so says nothing about the input."""
    return isinstance(error, MemoryError) or any(text in str(error).lower() for text in _ALLOCATION_FAILURES)
