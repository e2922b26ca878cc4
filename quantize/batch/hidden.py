"""Which names a mirror leaves out, because publishing them could give secrets away."""

from __future__ import annotations

from quantize.support.storage import is_temporary

# Web servers and hosts read these.
NEEDED_BY_SITES = frozenset(
    {".well-known", ".htaccess", ".user.ini", ".nojekyll", ".domains", ".assetsignore"}
)
BOOKKEEPING = frozenset({".git", ".hg", ".svn", ".DS_Store"})


def is_hidden(name: str) -> bool:
    """Whether a file or folder is mirrored only under `--hidden`."""
    return name.startswith(".") and name not in NEEDED_BY_SITES


def is_bookkeeping(name: str) -> bool:
    """Whether a tool keeps this file or folder for itself, so that it is never mirrored."""
    return name in BOOKKEEPING or name.startswith("._") or is_temporary(name)
