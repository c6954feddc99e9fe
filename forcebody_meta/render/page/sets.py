"""What the review page lists of a set of recordings: the values of each field, in a few words."""

import numpy as np

from forcebody_meta.core.model import Json
from forcebody_meta.core.personal import HIDDEN
from forcebody_meta.core.text import listing, shown
from forcebody_meta.data.pictures import charts
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.profiles.cohort import Cohort

from .tables import Histogram, histogram, number

_SPARK_BINS = 16


def field_values(cohort: Cohort, name: str, privacy: PrivacyFilter) -> Json:
    """Its range, its valid share, and how a scalar or an array's mean is spread over the files."""
    profile, is_on = cohort.profile, cohort.flagged_on(name)
    if privacy.hides_field(name):
        return {"values": HIDDEN, "valid": "", "spark": None}
    if name in profile.arrays:
        size = sum(found.each.size.sum() for found in profile.arrays[name])
        forms = [found.at(is_on[found.files] & (found.each.valid > 0)) for found in profile.arrays[name]]
        least, greatest, total, valid = (
            np.concatenate([getattr(found.each, part) for found in forms])
            for part in ("least", "greatest", "total", "valid")
        )
        share = f"{valid.sum() / size:.1%}".replace("100.0", "100" if valid.sum() == size else "99.9") if size else ""
        if not len(valid):
            return {"values": "", "valid": share, "spark": None}
        is_mask = forms[0].form.kind == "b"
        words = _words(least.min(), greatest.max(), total.sum() / valid.sum(), is_mask)
        return {"values": words, "valid": share, "spark": _spark(total / valid)}
    column = profile.scalars.get(name) or profile.texts.get(name)
    values = column.values[is_on[column.files]] if column else np.zeros(0)
    if values.dtype != object and len(finite := values[np.isfinite(values)].astype(float)):
        words = _words(finite.min(), finite.max(), finite.mean(), values.dtype == bool)
        return {"values": words, "valid": "", "spark": _spark(finite)}
    items = (item for value in values[:200].tolist() for item in (value if isinstance(value, tuple) else [value]))
    return {
        "values": listing((shown(privacy.label(str(item)), 30) for item in dict.fromkeys(items)), 3),
        "valid": "",
        "spark": None,
    }


def _words(least: float, greatest: float, mean: float, is_truth: bool) -> str:
    if is_truth:
        return f"{mean:.0%} true"
    return f"{least:.10g}" if least == greatest else f"{number(least)} to {number(greatest)}, mean {number(mean)}"


def _spark(numbers: np.ndarray) -> Histogram | None:
    return histogram(charts.binned(lambda: [numbers], most=_SPARK_BINS), numbers.min(), numbers.max())
