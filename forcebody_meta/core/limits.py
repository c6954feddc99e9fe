"""Bounds on untrusted input, set well above real use. docs/limits.md is checked against them."""

MIB = 1 << 20

SOURCE_BYTES = 8 * MIB
NESTING = 50
SOURCE_VALUES = 500_000  # counted after aliases are expanded
METADATA_BYTES = 256 * MIB
EXPRESSION_CHARACTERS = 2_000
NPY_HEADER_BYTES = MIB
ARCHIVE_MEMBERS = 200_000
ARCHIVE_NESTING = 3
REGEX_SECONDS = 5
JOINED_ROWS = 50_000_000
TABLE_COLUMNS = 50_000
ROW_BYTES = 256 * MIB
DERIVED_TEXT_BYTES = 1024 * MIB  # that one derived table takes from files
PROFILED_BYTES = 256 * MIB  # of one field, in a format that is read a whole field at a time
EXPANSION_FLOOR = 256 * MIB
EXPANSION_RATIO = 200
DOWNLOAD_BYTES = 10 * 10**9  # of one file that a Croissant file names by address
HUB_WAIT_SECONDS = 7_200
RECORDING_FIELDS = 50_000
READER_MEMORY = 1024 * MIB  # of a library at work on one file, with the next for each byte of that file
# To read, twice what deflate can reach, as a scan's mask nearly does.
READER_MEMORY_RATIO = {"describe": 100, "header_texts": 100, "read": 2_200, "read_part": 2_200, "read_clips": 100}
READER_SECONDS = 10  # of processor time, and as many again for each READER_BYTES
READER_BYTES = 5 * MIB


def expansion(packed_size: int) -> int:
    """The most bytes that a compressed table or archive of this size may unpack to."""
    return max(EXPANSION_FLOOR, EXPANSION_RATIO * packed_size)
