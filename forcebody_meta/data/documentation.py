"""Files that are about a dataset, and are not its data."""

import re

from forcebody_meta.formats.registry import format_of

_ALWAYS = re.compile(
    r"(^|/)(readme(\.roboflow|\.dataset)?|(md5|sha\d*|b2|check)[-_]?sums?)(\.\w+)?$|\.(md|rst|pdf|bib|cff|html)$", re.I
)
_METADATA = (
    r"dataset_description|dataset_infos?|dataset_dict|datapackage|package|state|codemeta|[\w.-]*croissant[\w.-]*"
)
_AS_JSON = re.compile(rf"(^|/)({_METADATA})\.json(ld)?$", re.I)
# records.csv, changes.jsonl and croissant.jpg are data.
_UNLESS_IT_HAS_A_FORMAT = re.compile(
    rf"(^|/)(licen[cs]e|copying|changes|changelog|notice|citation|requirements|records|{_METADATA})(\.\w+)?$", re.I
)


def is_about_the_data(path: str) -> bool:
    if _ALWAYS.search(path) or _AS_JSON.search(path):
        return True
    return bool(_UNLESS_IT_HAS_A_FORMAT.search(path)) and not format_of(path)
