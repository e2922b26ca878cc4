"""Pieces of HTML for Jupyter. They carry their own style, and take the notebook's text colour."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape

from quantize.display.figures import percent

CHECKS = "repeating-conic-gradient(#bbb 0 25%,#fff 0 50%) 0 0/12px 12px"
MOST_LABELLED = 16  # past this, a swatch names itself only when pointed at


def picture(data: bytes, format: str, description: str, width: int) -> str:
    source = f"data:image/{format};base64,{b64encode(data).decode()}"
    style = f"max-width:100%;height:auto;background:{CHECKS}"
    return f'<img src="{source}" alt="{escape(description)}" width="{width}" style="{style}">'


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def swatches(colors: Sequence[str], shares: Sequence[float] | None) -> str:
    cells = []
    for index, color in enumerate(colors):
        words = [color, percent(shares[index])] if shares else [color]
        size, label = "width:18px;height:18px", ""
        if len(colors) <= MOST_LABELLED:
            size, label = "width:72px;height:40px", "<br>".join(map(escape, words))
        chip = f'<div style="{size};{_fill(color)};outline:1px solid #8884;outline-offset:-1px"></div>'
        cells.append(f'<div title="{escape(", ".join(words))}">{chip}{label}</div>')
    return f'<div style="display:flex;flex-wrap:wrap;gap:3px;font:12px monospace">{"".join(cells)}</div>'


def bar(colors: Sequence[str], shares: Sequence[float] | None) -> str:
    """Return a palette as one strip, each colour as wide as its share."""
    stops, end = [], 0.0
    for color, share in zip(colors, shares or (), strict=False):
        end += share
        stops.append(f"{color} 0 {end:.1%}")
    fill = f"linear-gradient(90deg,{','.join(stops)}),{CHECKS}" if stops else "none"
    return f'<div style="width:140px;height:14px;background:{fill}"></div>'


def table(head: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """Return a table. The titles in `head` are text, and the cells of `rows` are HTML."""
    titles = "".join(f"<th>{escape(title)}</th>" for title in head)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f'<table style="white-space:nowrap"><thead><tr>{titles}</tr></thead><tbody>{body}</tbody></table>'


def _fill(color: str) -> str:
    return f"background:linear-gradient({color},{color}),{CHECKS}"
