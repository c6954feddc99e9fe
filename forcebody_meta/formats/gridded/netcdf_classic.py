"""How long a classic NetCDF file has to be. The library reads zeros past the end of a cut one, without a word."""

import math

from forcebody_meta.formats.recording import Content, Damaged

_TYPE_BYTES = dict(enumerate([1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8], 1))


class _Header:
    def __init__(self, content: Content) -> None:
        self._content, self._at, version = content, 4, content[3:4][0]
        self.count_bytes = 8 if version == 5 else 4
        self.offset_bytes = 4 if version == 1 else 8

    def number(self, size: int = 0) -> int:
        start, self._at = self._at, self._at + (size or self.count_bytes)
        if self._at > len(self._content):
            raise Damaged("it is cut short within its header")
        return int.from_bytes(self._content[start : self._at])

    def items(self) -> range:
        self.number(4)  # says which list it is
        return range(self.number())

    def type_bytes(self) -> int:
        if not (size := _TYPE_BYTES.get(self.number(4))):
            raise Damaged("its header names an unknown type")
        return size

    def skip_values(self, item_bytes: int = 1) -> None:
        size = _padded(self.number() * item_bytes)
        self._at += size

    def skip_attributes(self) -> None:
        for _ in self.items():
            self.skip_values()
            self.skip_values(self.type_bytes())


def _padded(size: int) -> int:
    return size + -size % 4


def require_whole(content: Content) -> None:
    header = _Header(content)
    records, lengths = header.number(), []
    for _ in header.items():
        header.skip_values()
        lengths.append(header.number())  # 0 for the dimension of records
    header.skip_attributes()
    ends: dict[bool, list[int]] = {False: [], True: []}  # by whether it is in the records, of which it is the first's
    record_sizes = []
    for _ in header.items():
        header.skip_values()
        shape = [lengths[header.number()] for _ in range(header.number())]
        header.skip_attributes()
        size = header.type_bytes() * math.prod(filter(None, shape))
        header.number()  # the size again, which overflows for a large variable
        ends[0 in shape].append(header.number(header.offset_bytes) + size)
        if 0 in shape:
            record_sizes.append(size)
    record_bytes = record_sizes[0] if len(record_sizes) == 1 else sum(map(_padded, record_sizes))
    is_streamed = records == 256**header.count_bytes - 1
    in_records = [] if is_streamed or not records else [end + (records - 1) * record_bytes for end in ends[True]]
    if (needed := max([0, *ends[False], *in_records])) > len(content):
        raise Damaged(f"it is cut short: it needs {needed:,} bytes, and has {len(content):,}")
