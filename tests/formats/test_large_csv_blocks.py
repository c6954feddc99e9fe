"""A large block of a CSV is parsed by several threads."""

import io

import pytest

from forcebody_meta.core.reading import Reading
from forcebody_meta.data.tables.reader import read_table

MIB = 1 << 20


@pytest.mark.parametrize("rest", ["", "\r\nmore", "x" * (MIB + MIB // 2)], ids=["plain", "lines", "long"])
@pytest.mark.parametrize("shift", [0, 1])
def test_no_cell_depends_on_where_a_block_is_cut(rest, shift):
    start = "name,note\r\n" + "".join(f"n{row},{'a' * 1000}\r\n" for row in range(1000)) + 'cut,"'
    middle = "b" * (MIB - len(start) - shift) + rest  # a return near the first cut
    text = f'{start}{middle}"\r\n' + f"end,{'c' * 1000}\r\n" * 1000
    table = read_table(lambda _: io.BytesIO(text.encode()), ["t.csv"], Reading())
    assert [note for (note,) in table.tuples(["note"])] == ["a" * 1000] * 1000 + [middle] + ["c" * 1000] * 1000
    assert not table.mlcroissant_trouble
