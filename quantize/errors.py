"""Every error that the library raises on purpose."""


class QuantizeError(Exception):
    """The base of our errors. The message is one line, fit to show to a user."""


class ArgumentError(QuantizeError, ValueError):
    """An option, keyword or data array that cannot be used."""


class InputError(QuantizeError):
    """An image that cannot be read, or that is past a limit."""


class OutputError(QuantizeError):
    """A result that cannot be written."""


class TargetError(QuantizeError):
    """A `quality` or `max_size` that no palette can meet."""


def how_to_install(extra: str, package: str) -> str:
    """Return the end of a message about a missing extra."""
    return f"the {extra} extra: pip install {package} (with pipx: pipx inject quantize {package})"
