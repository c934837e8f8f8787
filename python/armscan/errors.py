"""The one error class for bad input."""


class InputError(Exception):
    """Input that armscan cannot use. The message names the file, the cause and the way out."""
