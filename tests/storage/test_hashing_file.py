import errno
import hashlib
from pathlib import Path

import pyarrow as pa
import pytest

from forcebody_meta.data.tables.table import Table
from forcebody_meta.data.tables.writing import write_parquet
from forcebody_meta.storage.hashing_file import write_hashed

TABLE = Table.of("t", {f"c{number}": pa.array(range(1000)) for number in range(40)})


def test_it_writes_the_bytes_of_a_plain_file_and_gives_their_digests(tmp_path):
    write_parquet(TABLE, tmp_path / "plain")
    digests = write_hashed(tmp_path / "hashed", lambda file: write_parquet(TABLE, file), ["md5", "sha256"])
    content = (tmp_path / "plain").read_bytes()
    assert (tmp_path / "hashed").read_bytes() == content
    assert digests == {"md5": hashlib.md5(content).hexdigest(), "sha256": hashlib.sha256(content).hexdigest()}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("write", [lambda file: file.write(b"x" * 100_000), lambda file: write_parquet(TABLE, file)])
def test_a_full_disk_stops_the_caller(write):
    with pytest.raises(OSError) as raised:
        write_hashed(Path("/dev/full"), write, ["md5"])
    assert raised.value.errno == errno.ENOSPC
