"""Fields that are about a person. The header says what one may hold, and the values say whether it does."""

import datetime
import functools
import re
from collections.abc import Callable
from enum import StrEnum

from .person_names import may_be_full_name, may_be_name, words_of


class Personal(StrEnum):
    """What a field holds, in the words of a finding. Such a field is always hidden."""

    NAME = "a person's name"
    CREDIT = "an author's name"
    BIRTH_DATE = "a date of birth"
    PHONE = "a telephone number"
    ADDRESS = "a person's address"
    PLACE = "a place, by GPS"
    PASSWORD = "an access token or a password"
    IDENTIFIER = "an identifier"  # never reported, as nothing tells a pseudonym from a hospital's own number

    @property
    def code(self) -> str:
        return "secret" if self is Personal.PASSWORD else "personal-data"

    def is_in(self, value: object) -> bool:
        """Whether a field of this kind gives something away with this value, which a blank or a code does not."""
        if isinstance(value, datetime.date):
            value = value.isoformat()
        elif isinstance(value, float) and value.is_integer():
            value = int(value)
        text = "" if value is None or value != value else str(value).strip(" ^\0")
        return bool(text) and _TESTS[self](text)


_WHOLE_DATE = re.compile(
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|(?:18|19|20)\d\d[01]\d[0-3]\d|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
    r"|\d\d?\.?[ -][^\W\d]{3,9}\.?[ -]\d{2,4}|[^\W\d]{3,9}\.? \d\d?,? \d{4})(?:[T ].*)?"
)
_NEW_YEARS_DAY = re.compile(r"(?:\d{4}(?:0101|\W0?1\W0?1)|0?1\W0?1\W\d{2,4})(?:[T ].*)?")  # as anonymisers leave a date
_PHONE_FORM = re.compile(r"\+?[\d\s()./-]{7,24}(?:(?:x|ext\.?) ?\d{1,5})?")
_PHONE_DIGITS = range(7, 21)
_SHORTEST_TOKEN = 12


def _is_birth_date(text: str) -> bool:
    return bool(_WHOLE_DATE.fullmatch(text)) and not _NEW_YEARS_DAY.fullmatch(text)


def _is_phone_number(text: str) -> bool:
    digits = re.sub(r"\D", "", text)
    is_other_number = re.fullmatch(r"-?\d+\.\d+|\d{4}-\d\d-\d\d", text)
    return (
        bool(_PHONE_FORM.fullmatch(text))
        and len(digits) in _PHONE_DIGITS
        and len(set(digits)) > 2
        and not is_other_number
    )


def _is_token(text: str) -> bool:
    is_mixed = re.search(r"\d", text) and re.search("[A-Za-z]", text)
    is_example = re.search(r"[\s<{]|your|example|123|xxx|test|key|token|secret|passw", text, re.I)
    return len(text) >= _SHORTEST_TOKEN and bool(is_mixed) and not is_example


_TESTS: dict[Personal, Callable[[str], bool]] = {
    Personal.NAME: may_be_name,
    Personal.CREDIT: may_be_full_name,
    Personal.BIRTH_DATE: _is_birth_date,
    Personal.PHONE: _is_phone_number,
    Personal.ADDRESS: lambda text: " " in text and not re.search("anon|remov|redact|unknown", text, re.I),
    Personal.PLACE: lambda text: text != "0",
    Personal.PASSWORD: _is_token,
    Personal.IDENTIFIER: lambda text: False,
}

# The fields with which a picture admits that its pixels give a person away.
PIXEL_ADMISSIONS = ("burned_in_annotation", "recognizable_visual_features")

ROLES = (
    "patient|participant|subject|volunteer|respondent|person|student|pupil|employee|customer|client|donor|speaker"
    "|physician|doctor|operator|experimenter|contact|passenger|athlete|user"
)
# Each is matched against the end of a header, in lower case with spaces between its words.
_ANYWHERE = {
    Personal.NAME: (
        "(patient|participant|volunteer|respondent|person|student|employee|physician)s? ?names?"
        "|(first|last|given|maiden|sur|fore) ?names?|vorname|nachname|prenom|apellidos?|姓名"
    ),
    Personal.BIRTH_DATE: (
        "dob|d o b|birth ?(date|day)( ?time)?|date ?of ?birth|born"
        "|geburtsdatum|date de naissance|fecha de nacimiento|出生日期"
    ),
    Personal.PHONE: (
        "(tele|cell|mobile)?phone( ?(numbers?|no|nr|num))?( ?\\d)?|(tel|mobile|fax)( ?(number|no|nr))?"
        "|contact ?(number|no)|telefono?|电话"
    ),
    Personal.ADDRESS: "(patient|participant|home|residential) ?address",
    Personal.PASSWORD: "password|passwd|api ?key|(access|auth|api) ?token|secret ?key|client ?secret",
    Personal.IDENTIFIER: "mrn|medical record number|ssn|social security number|passport (number|no)|nhs number",
}
# In a table these are often something else: `subject_name` a school subject, `patient_id` the key of a study.
_IN_FILE_HEADERS = {
    Personal.NAME: "subjects? ?names?|event subjects",
    Personal.CREDIT: "artist|author|owner name|operators? ?names?|operator|experimenter",
    Personal.PLACE: "^gps (latitude|longitude)",
    Personal.IDENTIFIER: "patient ?ids?|accession ?number|serial ?number|copyright|host computer|station name",
}


def header_words(header: str) -> str:
    """`PatientName`, `patient_name` and `Patient name (full)` all give `patient name`."""
    return " ".join(words_of(re.sub(r"[(\[].*|'s\b", "", header))).lower().replace("é", "e")


def _kind_among(patterns: dict[Personal, str], header: str) -> Personal | None:
    words = header_words(header)
    return next((kind for kind, pattern in patterns.items() if re.search(rf"\b(?:{pattern})$", words)), None)


@functools.lru_cache(maxsize=4096)
def column_kind(header: str) -> Personal | None:
    """What a table's column is meant for, where its header leaves no doubt."""
    return _kind_among(_ANYWHERE, header)


@functools.lru_cache(maxsize=4096)
def field_kind(name: str) -> Personal | None:
    """What a field or attribute of a recording is meant for, by its name."""
    return column_kind(name) or _kind_among(_IN_FILE_HEADERS, name)
