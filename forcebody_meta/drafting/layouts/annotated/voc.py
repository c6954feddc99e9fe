"""Pascal VOC: an XML file for each image, in `Annotations/` or beside it."""

from forcebody_meta.data.infer.partners import folder_of
from forcebody_meta.formats.annotations import voc
from forcebody_meta.formats.annotations.records import Classes

from .labels import Labels, evenly, families, merged
from .photos import Photos


def find(photos: Photos) -> list[Labels]:
    groups = []
    for paths in families(photos.ending_in(".xml")):
        if photos.mostly(paths, _is_voc):
            images = set(photos.images.pair(paths)) or _named_images(photos, paths)
            groups.append(Labels(name=folder_of(paths[0]).rpartition("/")[2], format="voc", paths=paths, images=images))
    with_images = [group for group in groups if group.images]
    return merged(with_images or groups, photos.folder.store)


def _is_voc(content: bytes) -> bool:
    """LabelMe's XML has the same root, but polygons in place of boxes."""
    (image,) = voc.read(content, Classes())
    return b"<bndbox" in content or (not image.objects and image.size is not None)


def _named_images(photos: Photos, paths: list[str]) -> set[str]:
    """Where the files have other names than their images, a few of those that they name. That finds the folders."""
    images = set()
    for path in (path for path in evenly(paths) if photos.mostly([path], _is_voc)):
        (said,) = voc.read(photos.folder.store.read_metadata(path), Classes())
        images.add(photos.images.named(said.file_name, path))
    return set(filter(None, images))
