"""Writes YAML that people can read, and that our own reader gives back unchanged."""

import re
from typing import Any

import yaml

from forcebody_meta.core.model import Json

_WIDTH = 116
_BREAKS = re.compile("[\r\x85\u2028\u2029]")


class OneLine(dict):
    """Keys with values that are written in braces."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def analyze_scalar(self, scalar: str) -> Any:
        """PyYAML shuns a block for text with tabs, or with spaces that end a line, though a block keeps both."""
        analysis = super().analyze_scalar(scalar)
        is_printable = scalar.replace("\n", "").replace("\t", "").isprintable()
        analysis.allow_block |= is_printable and "\n" in scalar and not scalar.startswith("\t")
        return analysis


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    style = '"' if _BREAKS.search(text) else "|" if "\n" in text else ">" if len(text) > 90 and " " in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", str(text), style)


def _list(dumper: yaml.SafeDumper, items: list[Any]) -> yaml.Node:
    is_short = all(isinstance(item, str | int) for item in items) and len(str(items)) < 70
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_short)


_Dumper.add_multi_representer(str, _text)
_Dumper.add_representer(str, _text)
_Dumper.add_representer(list, _list)
_Dumper.add_representer(OneLine, lambda dumper, keys: dumper.represent_mapping("tag:yaml.org,2002:map", keys, True))


def to_yaml(document: Json, width: int = _WIDTH) -> str:
    text = yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=width)
    return text.removesuffix("...\n") if text.endswith("\n...\n") else text


def commented(document: Json, heading: str, comments: dict[str, str]) -> str:
    """Each section under its comment. A comment without a section stands alone, as a hint of what could be there."""
    blocks = [_comment(heading)]
    for key in dict.fromkeys([*comments, *document]):
        body = to_yaml({key: document[key]}) if key in document else ""
        blocks.append(_comment(comments.get(key, "")) + body)
    # A blank line after a block that keeps its trailing line ends would become part of it.
    return "".join(block + ("" if block.endswith("\n\n") else "\n") for block in blocks if block)


def _comment(text: str) -> str:
    return "".join(f"# {line}".rstrip() + "\n" for line in text.splitlines())
