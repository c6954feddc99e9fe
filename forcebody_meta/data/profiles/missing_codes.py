"""Numbers that people write for "missing", such as -999."""

import struct

_NINES = [99, 999, 9999, 99999, 999999, 9999999, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 1e9, 1e10]
_INTEGER_ENDS = [-(2**15), 2**15 - 1, 2**16 - 1, -(2**31), 2**31 - 1, 2**32 - 1]
_EXACT = [*_NINES, *(-number for number in _NINES), *_INTEGER_ENDS]
_LONG_NINES = [sign * (10**digits - 1) for sign in (1, -1) for digits in (8, 9, 10)]  # 32 bits would round them
CODES = frozenset([*_EXACT, *_LONG_NINES, *(struct.unpack("f", struct.pack("f", number))[0] for number in _EXACT)])
FILL_VALUES_FROM = 1e19  # the ends of 64-bit types, and the fill values of netCDF and of FORTRAN programs


def may_be_code(number: float) -> bool:
    return number in CODES or abs(number) >= FILL_VALUES_FROM


def stands_apart(code: float, least: float, greatest: float) -> bool:
    """Whether a possible code lies too far from the other values to be one of them."""
    if code < 0:
        return code < 3 * min(least, 0)
    return code - greatest > 2 * (greatest - least) and code > 2 * greatest
