"""Files that are about a dataset, and are not its data."""

import re

_ABOUT_THE_DATA = re.compile(
    r"(^|/)(readme(\.roboflow|\.dataset)?|licen[cs]e|copying|changes|changelog|notice|citation|requirements|\w*sums?|checksums?|records"
    r"|dataset_description|dataset_infos?|dataset_dict|datapackage|package|state|codemeta|[\w.-]*croissant[\w.-]*)"
    r"(\.\w+)?$|\.(md|rst|pdf|bib|cff|html)$",
    re.I,
)


def is_about_the_data(path: str) -> bool:
    return bool(_ABOUT_THE_DATA.search(path))
