"""A SCHEMA file with its recorded digest is read by a shortcut, which must give what the general reader does."""

import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.model import Field, RecordSet, Release
from forcebody_meta.croissant.schema import read_schema
from forcebody_meta.render.schema import render_schema
from forcebody_meta.storage.local import LocalStore

TEXTS = st.sampled_from(["NA", "null", "007", "1.50", "True"]) | st.text('a,;"\n =é', max_size=8)


def read(folder, content, is_recorded):
    (folder / "SCHEMA.csv").write_bytes(content)
    sha256 = hashlib.sha256(content).hexdigest() if is_recorded else None
    return read_schema(LocalStore(folder), "SCHEMA.csv", is_built=True, sha256=sha256)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=4))
def test_both_readers_give_the_fields_that_were_written(tmp_path_factory, texts):
    fields = [Field(f"f{n}", "text", description=words, unit=unit) for n, (words, unit) in enumerate(texts)]
    content = render_schema(Release({}, record_sets=(RecordSet(name="t", fields=tuple(fields)),)))
    folder = tmp_path_factory.mktemp("schema")
    for is_recorded in (True, False):
        assert [(field.description, field.unit) for field in read(folder, content, is_recorded)["t"]] == texts


def test_a_damaged_file_with_the_right_digest_gets_the_general_message(tmp_path):
    with pytest.raises(Unreadable, match="it has nothing there"):
        read(tmp_path, b"", is_recorded=True)
