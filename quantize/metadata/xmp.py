"""The few properties of an XMP packet that we read and change."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress

from quantize.metadata.limits import MOST_DEPTH, MOST_PACKET

NAMESPACES = {
    "dc": b"http://purl.org/dc/elements/1.1/",
    "exif": b"http://ns.adobe.com/exif/1.0/",
    "exifEX": b"http://cipa.jp/exif/1.0/",
    "photoshop": b"http://ns.adobe.com/photoshop/1.0/",
    "tiff": b"http://ns.adobe.com/tiff/1.0/",
    "xmp": b"http://ns.adobe.com/xap/1.0/",
}


class ExcessError(Exception):
    """The packet is past a limit. The message is a phrase that names it."""


def credits(packet: bytes) -> tuple[str, str]:
    """Return the creators, and the first language's notice of rights; nothing from a damaged packet."""
    from xml.parsers import expat

    if len(packet) > MOST_PACKET:
        raise ExcessError(f"XMP of over {MOST_PACKET >> 20} MiB")
    if b"<!DOCTYPE" in packet:  # only there can entities be declared
        raise ExcessError("XMP with a DOCTYPE")
    creators, rights = list[str](), list[str]()
    lists = {
        _name(packet, "dc:creator").decode(): creators,
        _name(packet, "dc:rights").decode(): rights,
    }
    inside: list[list[str] | None] = [None]  # for each open element, the list that its text joins
    pieces: list[str] = []

    def end_text() -> None:
        if inside[-1] is not None and (text := "".join(pieces).strip()):
            inside[-1].append(text)
        pieces.clear()

    def start(name: str, attributes: dict[str, str]) -> None:
        end_text()
        if len(inside) > MOST_DEPTH:
            raise ExcessError(f"XMP nested over {MOST_DEPTH} deep")
        inside.append(lists.get(name, inside[-1]))
        for key in lists.keys() & attributes.keys():
            lists[key].append(attributes[key])

    def end(name: str) -> None:
        end_text()
        inside.pop()

    # Not given namespaces, since it would spell out a long one again for every element.
    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = pieces.append
    with suppress(expat.ExpatError):
        # As text, so that no other encoding can hide a DOCTYPE.
        xml = packet[packet.find(b"<") : packet.rfind(b">") + 1].replace(b"\0", b" ")
        parser.Parse(xml.decode(errors="replace"), True)
        return "; ".join(creators), "".join(rights[:1])
    return "", ""


def packet_of(author: str | None, rights: str | None) -> bytes:
    """Return a packet that holds only these credits."""
    from html import escape

    forms = (
        (author, "<dc:creator><rdf:Seq><rdf:li>{}</rdf:li></rdf:Seq></dc:creator>"),
        (rights, '<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">{}</rdf:li></rdf:Alt></dc:rights>'),
    )
    properties = "".join(form.format(escape(text, quote=False)) for text, form in forms if text)
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description xmlns:dc="{NAMESPACES["dc"].decode()}">{properties}</rdf:Description>'
        "</rdf:RDF></x:xmpmeta>"
    ).encode()


def with_values(packet: bytes, values: Mapping[str, int | None]) -> bytes:
    """Return the packet with those of the properties that it has set anew, or removed for None."""
    for usual_name, value in values.items():
        if (name := _name(packet, usual_name)) in packet:
            packet = _with_value(packet, re.escape(name), value)
    return packet


def _with_value(packet: bytes, name: bytes, value: int | None) -> bytes:
    def changed(match: re.Match[bytes]) -> bytes:
        if not match["close"]:
            return match[0]
        return b"" if value is None else b"%s%d%s" % (match["open"], value, match["close"])

    attribute = (
        rb"""(?P<open>\s%s\s*=\s*(?P<quote>["']))(?:(?!(?P=quote))[^<])*+(?P<close>(?P=quote))""" % name
    )
    # An unclosed element takes the rest of the packet, or each would start a new search through it.
    element = rb"(?s)(?P<open><%s(?:\s[^<>]*)?(?<!/)>).*?(?P<close></%s\s*>|\Z)" % (name, name)
    return re.sub(element, changed, re.sub(attribute, changed, packet))


def _name(packet: bytes, usual_name: str) -> bytes:
    """Return a property's name under the prefix that this packet gives its namespace."""
    prefix, local = usual_name.split(":")
    bound = re.search(rb"""xmlns:([\w.-]{1,64})\s*=\s*["']%s["']""" % re.escape(NAMESPACES[prefix]), packet)
    return (bound[1] if bound else prefix.encode()) + b":" + local.encode()
