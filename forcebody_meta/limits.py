"""Bounds on untrusted input, set well above real use. docs/limits.md is checked against them."""

MIB = 1 << 20

SOURCE_BYTES = 8 * MIB
NESTING = 50
SOURCE_VALUES = 500_000  # counted after aliases are expanded
METADATA_BYTES = 256 * MIB
EXPRESSION_CHARACTERS = 2_000
NPY_HEADER_BYTES = MIB
ARCHIVE_MEMBERS = 200_000
TABLE_COLUMNS = 50_000
ROW_BYTES = 256 * MIB
EXPANSION_FLOOR = 256 * MIB
EXPANSION_RATIO = 200
DOWNLOAD_BYTES = 10 * 10**9  # of one file that a Croissant file names by address
HUB_WAIT_SECONDS = 7_200


def expansion(packed_size: int) -> int:
    """The most bytes that a compressed table or archive of this size may unpack to."""
    return max(EXPANSION_FLOOR, EXPANSION_RATIO * packed_size)
