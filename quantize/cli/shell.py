"""Words for a command that the reader of a page will copy."""

from __future__ import annotations

import os
import shlex
import sys

from quantize.cli import windows
from quantize.cli.terminal import printable


def quoted(word: str) -> str:
    """Quote for a shell. What a page cannot show, and so no one could copy, is spelled in octal."""
    if sys.platform == "win32":
        return windows.quoted(printable(word))
    if printable(word) == word:
        return shlex.quote(word)
    spelled = (
        chr(byte) if 32 <= byte < 127 and byte not in b"'\\" else f"\\{byte:03o}"
        for byte in os.fsencode(word)
    )
    return f"$'{''.join(spelled)}'"
