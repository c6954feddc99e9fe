"""Numbers as people spell them. The patterns are for Python and for Arrow's RE2 alike."""

_WHOLE = r"(?:0|[1-9][0-9]*)"
_EXPONENT = r"(?:[eE][-+]?[0-9]{1,3})"
_WITHOUT_POINT = rf"[-+]?(?:{_WHOLE}{_EXPONENT}|[iI]nf(?:inity)?|INF)|-?{_WHOLE}"
_SPACES = "\u00a0\u202f\u2009'’"

INTEGER = f"-?{_WHOLE}"
FLOAT = rf"[-+]?(?:{_WHOLE}\.[0-9]*|\.[0-9]+){_EXPONENT}?|{_WITHOUT_POINT}"
DIGITS = "[-+]?[0-9]+"
# Anything that pandas, and so mlcroissant, might take for a number or a truth value.
PANDAS_CONVERTS = r"(?i:\s*(?:[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[ed]\s*[-+]?\d*)?|inf(?:inity)?|nan)|true|false)\s*)"

# By decimal mark: what may stand between thousands, what is a whole number, and what is any number.
GROUPING = {".": f"[,{_SPACES}]", ",": f"[.{_SPACES}]"}
WHOLE = {mark: rf"[-−]?(?:[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|{_WHOLE})" for mark, group in GROUPING.items()}
NUMBER = {
    mark: f"{whole}(?:[{mark}][0-9]+)?{_EXPONENT}?|{FLOAT if mark == '.' else _WITHOUT_POINT}"
    for mark, whole in WHOLE.items()
}
ANY_NUMBER = "|".join(NUMBER.values())
