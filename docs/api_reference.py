"""The reference for the Python API, as Markdown, from the signatures and docstrings of `forcebody_meta.__all__`."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property

import forcebody_meta
from forcebody_meta import plugins
from forcebody_meta.core.text import markdown_table

_SECTIONS = {"Args": "Argument", "Attributes": "Attribute"}
_WIDTH = 100
# Our own readers use more of these classes than plug-ins are promised.
_PUBLIC_MEMBERS = {"Fields": ["add", "add_unread", "leave_out"]}


def reference() -> str:
    named = {name: getattr(forcebody_meta, name) for name in forcebody_meta.__all__}
    functions = [_function(name, value) for name, value in named.items() if not inspect.isclass(value)]
    classes = [_class(value) for value in named.values() if inspect.isclass(value)]
    return "\n\n".join(["## Functions", *functions, "## Classes", *classes, "## `forcebody_meta.plugins`", *_plugins()])


def _plugins() -> Iterator[str]:
    for name in (name for name in plugins.__all__ if name not in forcebody_meta.__all__):
        value = getattr(plugins, name)
        yield _class(value) if inspect.isclass(value) else _function(name, value)


def _function(name: str, function: object) -> str:
    return f"### `{name}`\n\n```python\n{_signature(function)}\n```\n\n{_prose(function)}"


def _class(kind: type) -> str:
    base = kind.__mro__[1]
    is_known = base.__name__ in forcebody_meta.__all__ or base.__module__ == "builtins" and base not in (object, tuple)
    parts = [f"### `{kind.__name__}`", _prose(kind), f"It is a kind of `{base.__name__}`." * is_known]
    if members := list(_members(kind)):
        parts.append(markdown_table(["Member", "Meaning"], members))
    return "\n\n".join(filter(None, parts))


def _members(kind: type) -> Iterator[list[str]]:
    """Those with a docstring are public. What a public class hands down is listed there."""
    seen = set()
    for owner in kind.__mro__:
        if not owner.__module__.startswith("forcebody_meta") or (
            owner is not kind and owner.__name__ in forcebody_meta.__all__
        ):
            continue
        for name, member in vars(owner).items():
            is_property = isinstance(member, property | cached_property)
            if name.startswith("_") or name in seen or not (is_property or inspect.isfunction(member)):
                continue
            if (words := inspect.getdoc(member)) and name in _PUBLIC_MEMBERS.get(kind.__name__, [name]):
                seen.add(name)
                yield [f"`{name if is_property else _call(member)}`", " ".join(words.split())]


def _definition(function: object) -> ast.FunctionDef:
    """From the source, where aliases such as `Address` still have their names."""
    return ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]


def _call(method: object) -> str:
    node = _definition(method)
    del node.args.args[0]
    for argument in (*node.args.args, *node.args.kwonlyargs):
        argument.annotation = None
    return f"{node.name}({ast.unparse(node.args)})"


def _signature(function: object) -> str:
    node = _definition(function)
    arguments = re.sub(r"(?<=\S)=", " = ", ast.unparse(node.args))
    result = ast.unparse(node.returns).strip("'")
    if len(line := f"{node.name}({arguments}) -> {result}") <= _WIDTH:
        return line
    each = re.split(r", (?=\*|\w+: )", arguments)
    return f"{node.name}(\n" + "".join(f"    {argument},\n" for argument in each) + f") -> {result}"


def _prose(value: object) -> str:
    """The docstring, with its `Args:` or `Attributes:` as a table."""
    text, *sections = re.split(r"\n+(Args|Attributes):\n", inspect.getdoc(value))
    parts = [text]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        entries = re.findall(r"^    (\w+): (.*(?:\n {8}.*)*)", body, re.MULTILINE)
        rows = [[f"`{name}`", " ".join(words.split())] for name, words in entries]
        parts.append(markdown_table([_SECTIONS[title], "Meaning"], rows))
    return "\n\n".join(parts)
