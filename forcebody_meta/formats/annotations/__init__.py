"""Readers of the files that say what is in an image: boxes, outlines, keypoints and captions."""
