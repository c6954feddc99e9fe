"""Which files a WFDB header names. It stands apart from `wfdb.py`, which needs the library."""

HEADER_BYTES = 1 << 16


def signal_files(header: bytes) -> set[str]:
    """Each line after the record's own starts with a file's name, which need not be like the header's."""
    lines = [words for line in header.decode(errors="replace").splitlines() if (words := line.split())]
    return {words[0] for words in [words for words in lines if not words[0].startswith("#")][1:] if "/" not in words[0]}
