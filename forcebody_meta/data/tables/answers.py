"""What has been worked out about a table. With a memory, it is kept from one build to the next."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from forcebody_meta.core.limits import MIB

_LARGEST_KEPT = 16 * MIB


class Memory(Protocol):
    def recall(self, key: str) -> bytes | None: ...
    def remember(self, key: str, value: bytes) -> None: ...


@dataclass
class Answers:
    identity: str | None = None  # equal only for tables with equal rows, in this run or another
    memory: Memory | None = None
    _known: dict[str, Any] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return Answers, (self.identity,)

    def derived(self, *how: object, also: Sequence["Answers"] = ()) -> "Answers":
        """For a table that is made from this one, and those others, in a way that `how` spells out."""
        sources = [self, *also]
        if any(source.identity is None for source in sources):
            return Answers()
        return Answers(_key([source.identity for source in sources], how), self.memory)

    def plain(self, question: object, compute: Callable[[], Any]) -> Any:
        """For an answer that JSON gives back as it was."""
        return self._answer(question, compute, lambda answer: json.dumps(answer).encode(), json.loads)

    def arrow(self, question: object, compute: Callable[[], pa.Table]) -> pa.Table:
        """For an answer that is an Arrow table."""
        return self._answer(question, compute, _to_ipc, lambda kept: pa.ipc.open_stream(kept).read_all())

    def integers(self, question: object, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """For an answer that is a row of integers. It is read-only, as all who ask share it."""
        kept = self._answer(question, lambda: compute().astype("<i8").tobytes(), bytes, bytes)
        return np.frombuffer(kept, "<i8")

    def _answer(
        self, question: object, compute: Callable[[], Any], encode: Callable[[Any], bytes], decode: Callable[..., Any]
    ) -> Any:
        key = _key(self.identity, question)
        if key not in self._known:
            kept = self.memory.recall(key) if self.memory and self.identity else None
            self._known[key] = compute() if kept is None else decode(kept)
            if kept is None and self.memory and self.identity:
                if len(encoded := encode(self._known[key])) <= _LARGEST_KEPT:
                    self.memory.remember(key, encoded)
        return self._known[key]


def _key(*parts: object) -> str:
    return "table-" + hashlib.sha256(ascii(parts).encode()).hexdigest()


def _to_ipc(table: Any) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()
