"""Images with boxes or masks: the layouts `coco`, `voc`, `yolo` and `masks`."""
