"""What the columns of a table of images mean, as far as the formats define it."""

from forcebody_meta.core.model import Json
from forcebody_meta.data.objects import IMAGE_NAME, IMAGE_PATH
from forcebody_meta.formats.annotations.records import BOX, CATEGORY, KEYPOINTS, POLYGONS

_PIXELS = {"unit": "pixel"}

OF_AN_IMAGE: Json = {
    IMAGE_PATH: {"description": "The image's path."},
    IMAGE_NAME: {"description": "The name in the annotations of an image that is absent."},
    "split": {"description": "The split."},
    "label": {"description": "The name of the image's folder."},
    "width": {"description": "The width of the upright image.", **_PIXELS},
    "height": {"description": "The height of the upright image.", **_PIXELS},
}
OF_A_COCO_IMAGE: Json = {
    "image_id": {"description": "The image's id in its COCO file."},
    "license": {"description": "The id of the image's licence in its COCO file."},
    "date_captured": {"description": "When the image was taken, as its COCO file has it."},
    "coco_url": {"description": "The image's address at COCO."},
    "flickr_url": {"description": "The image's address at Flickr."},
}
OF_AN_OBJECT: Json = {
    BOX: {"description": "The left, top, width and height of its box.", **_PIXELS},
    CATEGORY: {"description": "The name of its class."},
    "category_id": {"description": "The number of its class."},
    POLYGONS: {"description": "Its outline, as polygons of alternating x and y.", **_PIXELS},
    KEYPOINTS: {"description": "The x, y and visibility of each point."},
}
BY_FORMAT: Json = {
    "coco": {
        "id": {"description": "The id of the annotation or segment."},
        "area": {"description": "Its area in pixels, as the COCO file states it."},
        "iscrowd": {"description": "1 for a group that is annotated as a whole."},
        "supercategory": {"description": "The group of classes that its class is in."},
        "isthing": {"description": "1 for a countable object, and 0 for a region such as sky."},
        "num_keypoints": {"description": "How many of its points are labelled."},
        "rle": {"description": "Its mask in COCO's run-length encoding, as JSON."},
    },
    "voc": {
        "pose": {"description": "The side from which it is seen."},
        "truncated": {"description": "1 if the box covers only a part of it."},
        "occluded": {"description": "1 if something hides a part of it."},
        "difficult": {"description": "1 if it is hard to recognise. VOC's scores leave those out."},
    },
    "yolo": {"confidence": {"description": "The sixth number of its line, usually a detector's score."}},
}
