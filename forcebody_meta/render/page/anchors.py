"""The ids by which the parts of the page can be linked to."""

import re
from dataclasses import dataclass, field

from forcebody_meta.core.text import claim
from forcebody_meta.data.privacy import PrivacyFilter

_LONGEST_NAME = 60


@dataclass
class Anchors:
    privacy: PrivacyFilter
    _given: dict[tuple[str, ...], str] = field(default_factory=dict)
    _taken: set[str] = field(default_factory=set)

    def __call__(self, *names: str) -> str:
        """Such as `column-trials-mass`. Equal names get the same id, and others never do."""
        if names not in self._given:
            words = (re.sub(r"\W+", "-", self.privacy.text(name))[:_LONGEST_NAME].strip("-") for name in names)
            self._given[names] = claim("-".join(words), self._taken)
        return self._given[names]
