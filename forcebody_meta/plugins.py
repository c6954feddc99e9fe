"""All that another package needs in order to add formats, rules and layouts. examples/plugin is such a package."""

from .checks.plugin_rules import ReleaseData, rule
from .checks.results import Examined
from .core.codes import Code
from .core.findings import Finding
from .drafting.layouts.base import Claim, Folder, Layout
from .formats.fields import Fields
from .formats.plugin_formats import RecordingFormat, TableFormat
from .formats.recording import Damaged, NotSupported

# In the order of docs/api.md.
__all__ = [
    "RecordingFormat",
    "TableFormat",
    "Fields",
    "Damaged",
    "NotSupported",
    "rule",
    "Code",
    "ReleaseData",
    "Examined",
    "Finding",
    "Layout",
    "Folder",
    "Claim",
]
