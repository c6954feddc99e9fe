"""The events of an EEG recording, under the same names in every format."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forcebody_meta.formats.fields import Fields


class Annotation(NamedTuple):
    onset: float
    duration: float
    text: str


def add_annotations(fields: Fields, annotations: Sequence[Annotation]) -> None:
    onsets, durations = (np.array([annotation[at] for annotation in annotations], float) for at in range(2))
    what = "When each annotation starts, from the first sample."
    fields.add("annotation_onsets", onsets, "E", what, unit="s", incidental=True)
    what = "How long each annotation lasts; 0 if it does not say."
    fields.add("annotation_durations", durations, "E", what, unit="s", incidental=True)
    texts = (annotation.text for annotation in annotations)
    fields.add_texts("annotation_texts", texts, "E", "What each annotation says.", incidental=True)
