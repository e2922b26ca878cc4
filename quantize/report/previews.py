"""The pictures of one report: inside its page if they are small, and else in a folder beside it."""

from __future__ import annotations

from base64 import b64encode

from quantize.batch.comparison import Comparison, compare
from quantize.batch.review import picture_name
from quantize.pipeline.candidate import Encoding
from quantize.pipeline.prepare import PreparedImage
from quantize.write.preview import WebPicture

MOST_INLINE = 3_300_000  # bytes; a third more as base64, which leaves room under 5 MB for the rest


class Previews:
    """Gathers a comparison for each row by its k, and for the searched file under None."""

    def __init__(self) -> None:
        self.comparisons: dict[int | None, Comparison] = {}
        self.pictures: dict[str, WebPicture] = {}
        self._known: dict[PreparedImage, Comparison] = {}  # for the whole image, and for its sample

    def add(self, k: int | None, image: PreparedImage, encoding: Encoding) -> None:
        self.comparisons[k] = self._known[image] = compare(
            image, encoding, self._store, self._known.get(image)
        )

    def _store(self, picture: WebPicture) -> str:
        self.pictures[name := picture_name(picture)] = picture
        return name

    @property
    def is_inline(self) -> bool:
        return sum(len(picture.data) for picture in self.pictures.values()) <= MOST_INLINE


def data_uri(picture: WebPicture) -> str:
    return f"data:image/{picture.format};base64,{b64encode(picture.data).decode()}"
