"""What a camera and an editor leave in a file: credits, which are carried, and secrets, which are not."""

import struct

SECRET = b"SECRET"
ORIENTATION, ARTIST, COPYRIGHT, MAKE, GPS = 0x0112, 0x013B, 0x8298, 0x010F, 0x8825
CAMERA = {MAKE: "SECRET make", GPS: {18: "SECRET datum"}, 0x8769: {0xA431: "SECRET serial"}}


def exif_tags(author, rights):
    return {ORIENTATION: 6, 0x011A: 300, 0x011B: 150, 0x0128: 2, ARTIST: author, COPYRIGHT: rights, **CAMERA}


def iptc(author, rights):
    fields = ((0x5A, SECRET), (0x50, author.encode()), (0x74, rights.encode()))
    return b"".join(struct.pack(">3BH", 0x1C, 2, dataset, len(text)) + text for dataset, text in fields)


def photoshop_resource(records):
    return b"8BIM\4\4\0\0" + struct.pack(">I", len(records)) + records
