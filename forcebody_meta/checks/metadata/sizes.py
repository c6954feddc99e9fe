"""A `contentSize` such as `900 MB`. It is rounded, and its unit may be 1000 or 1024, so only a gross error shows."""

import re

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Results
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import FileSet, plain_text
from forcebody_meta.core.text import human_size
from forcebody_meta.croissant.jsonld import get, node_id, nodes

_SIZE = re.compile(r"(?:~|about |approx\. ?)?([0-9][0-9,]{0,20}(?:\.[0-9]{1,9})?) ?(?:([kmgt])i?b?|b|bytes)?", re.I)
_MOST_OFF = 1.5  # as a factor


@rule(Code("wrong-size", "warning", "A rounded contentSize is far off.", "Give the size in bytes, as in `1024 B`."))
def rounded_sizes(evidence: Evidence) -> Results:
    evidence.need_data()
    published, store = evidence.published, evidence.store
    holders = {one.id: one for one in published.declared.distribution}
    for node in nodes(evidence.document, "distribution"):
        holder, stated = holders[node_id(node)], plain_text(get(node, "contentSize")).strip()
        is_set = isinstance(holder, FileSet)
        paths = published.members(holder) if isinstance(holder, FileSet) else [holder.path or ""]
        is_compared_exactly = holder.size is not None and (published.build_info or not is_set)
        is_known = bool(paths) and all(path in store.files and store.knows_size(path) for path in paths)
        if is_known and not is_compared_exactly and (size := _SIZE.fullmatch(stated)):
            actual, unit = (
                sum(store.files[path].size for path in paths),
                1000 ** (" kmgt".index((size[2] or " ").lower())),
            )
            number = float(size[1].replace(",", ""))
            rounding = 10.0 ** -len(size[1].partition(".")[2])
            yield Examined(1, "rounded size")
            if not (number - rounding) * unit / _MOST_OFF <= actual <= (number + rounding) * unit * _MOST_OFF:
                message = f"`{holder.id}` has {human_size(actual)}, and its contentSize says {stated}."
                yield Finding("wrong-size", message, evidence.file if is_set else paths[0], field=holder.id)
