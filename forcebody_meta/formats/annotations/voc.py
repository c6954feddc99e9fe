"""Pascal VOC: an XML file for each image, with the corners of each box."""

import re
from xml.etree import ElementTree

from forcebody_meta.formats.recording import Damaged

from .records import BOX, CATEGORY, Annotated, Classes, Item, stated_size

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_ABOUT_THE_FILE = {"folder", "filename", "path", "source", "owner", "size", "segmented", "object"}
_DECLARED_ENCODING = re.compile(rb"<\?xml[^>]*encoding=[\"']([\w-]+)")
_INTEGER = re.compile(r"-?[0-9]{1,18}")


def read(content: bytes, classes: Classes) -> list[Annotated]:
    root = _parsed(content)
    if root.tag != "annotation":
        raise Damaged(f"its root is <{root.tag}>, not <annotation>")
    image = Annotated(
        file_name=(root.findtext("filename") or "").strip(),
        size=stated_size(root.findtext("size/width"), root.findtext("size/height")),
        left_out={f"<{child.tag}>" for child in root if child.tag not in _ABOUT_THE_FILE},
    )
    image.objects = [_object(element, image.left_out) for element in root.findall("object")]
    return [image]


def _parsed(content: bytes) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError):
        pass
    import chardet  # labelling tools on Windows write the system's code page, which expat does not know

    declared = _DECLARED_ENCODING.search(content)
    encoding = declared[1].decode() if declared else chardet.detect(content)["encoding"]
    try:
        return ElementTree.fromstring(content.decode(encoding or "utf-8").lstrip("\ufeff \r\n"))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise Damaged(f"it is no well-formed XML ({error})") from None


def _object(element: ElementTree.Element, left_out: set[str]) -> Item:
    item: Item = {BOX: None, CATEGORY: None}
    for child in element:
        text = (child.text or "").strip()
        if child.tag == "bndbox":
            item[BOX] = _box(child)
        elif child.tag == "name":
            item[CATEGORY] = text or None
        elif len(child) or child.tag in (BOX, CATEGORY):
            left_out.add(f"<{child.tag}> of an object")
        elif text:
            item[child.tag] = int(text) if _INTEGER.fullmatch(text) else text
    return item


def _box(element: ElementTree.Element) -> list[float]:
    """The corners are taken as they stand. VOC itself counts pixels from 1, and most labelling tools from 0."""
    try:
        left, top, right, bottom = (float(element.findtext(name) or "") for name in _CORNERS)
    except ValueError:
        raise Damaged("a <bndbox> lacks a number for xmin, ymin, xmax or ymax") from None
    return [left, top, right - left, bottom - top]
