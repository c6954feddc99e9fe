"""Whom an EDF header is about, and who recorded it when. EDF+ has subfields where plain EDF has free text."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from forcebody_meta.core.person_names import has_given_name
from forcebody_meta.core.personal_fields import Personal
from forcebody_meta.formats.fields import Fields, header_text

_PATIENT, _RECORDING, _START_DATE, _START_TIME = slice(8, 88), slice(88, 168), slice(168, 176), slice(176, 184)
_PATIENT_PARTS = re.compile(r"(\S+) +([MFX]) +(X|\d\d-\w{3}-\d{4}) +(\S+) *(.*)", re.IGNORECASE)
_RECORDING_PARTS = re.compile(r"Startdate +(\S+) +(\S+) +(\S+) +(\S+) *(.*)", re.DOTALL)
_STATED_DAY = re.compile(r"Startdate\s+(\d\d?-[A-Z]{3}-\d{4})\b", re.IGNORECASE)
_LONG_DATE = re.compile(r"\d\d?-[A-Za-z]{3}-\d{4}")
_SHORT_DATE = re.compile(
    rb" *(\d\d?)[.:] ?(\d\d?)[.:] ?(\d\d?|\d{4})[ \0]*"
)  # with `/` or `-` the day may not be first
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_BLANK_DATE = date(1899, 12, 30)  # day 0 on Windows
_FIRST_YEAR = 1985  # of those that two digits stand for


def add_identity(fields: Fields, header: bytes, first_onset: float) -> None:
    patient, recording = (header_text(header[part].replace(b"\0", b" ")).strip() for part in (_PATIENT, _RECORDING))
    _add_patient(fields, patient)
    if parts := _RECORDING_PARTS.fullmatch(recording):
        day, code, technician, equipment, notes = map(_known, parts.groups())
        fields.add_detail("admin_code", code, "The hospital's code for the recording.", personal=Personal.IDENTIFIER)
        fields.add_detail("technician", technician, "Who recorded it.", personal=Personal.CREDIT)
        fields.add_detail("equipment", equipment, "What recorded it.")
        start_day, is_in_form = _long_date(day), not day or bool(_LONG_DATE.fullmatch(day))
    elif stated := _STATED_DAY.match(recording):  # the other subfields are broken, but only this date has a century
        notes, start_day, is_in_form = recording, _long_date(stated[1]), True
    else:
        notes, start_day = recording, _short_date(header[_START_DATE])
        is_in_form = bool(_SHORT_DATE.fullmatch(header[_START_DATE])) or not re.search(rb"[1-9]", header[_START_DATE])
    if not is_in_form:
        fields.leave_out("the start date, which is not in EDF's form")
    fields.add_detail("recording_notes", notes, "Free text on the recording.", personal=Personal.IDENTIFIER)
    with suppress(ValueError, OverflowError):
        hours, minutes, seconds = map(int, re.findall(rb"\d+", header[_START_TIME]))
        start = datetime.combine(start_day or _BLANK_DATE, time(hours, minutes, seconds))
        start += timedelta(seconds=first_onset)
        fields.add_detail("start_time", start.time().isoformat(), "The time of the first sample.")
        start_day = start_day and start.date()
    fields.add_detail("start_date", start_day and start_day.isoformat(), "The day of the recording.")


def _add_patient(fields: Fields, text: str) -> None:
    if parts := _PATIENT_PARTS.fullmatch(text):
        code, sex, birth, name, notes = map(_known, parts.groups())
        born = _long_date(birth)
        fields.add_detail("patient_id", code, "The patient's code.", personal=Personal.IDENTIFIER)
        fields.add_detail("patient_sex", sex, "F or M.")
        fields.add_detail("patient_birth_date", born and born.isoformat(), personal=Personal.BIRTH_DATE)
    else:
        words = " ".join(word for word in text.split() if not re.search(r"\d", word))
        name = words if words == " ".join(text.split()) or has_given_name(words) else ""
        notes = text
    fields.add_detail("patient_name", name, "What the header has for the patient's name.", personal=Personal.NAME)
    fields.add_detail("patient_notes", notes, "Free text on the patient.", personal=Personal.IDENTIFIER)


def _known(subfield: str) -> str:
    return "" if subfield == "X" else subfield


def _long_date(text: str) -> date | None:
    """Such as 02-MAR-1951, in English whatever the locale."""
    try:
        day, month, year = text.upper().split("-")
        parsed = date(int(year), _MONTHS.index(month) + 1, int(day))
    except ValueError:
        return None
    return parsed if parsed != _BLANK_DATE and _LONG_DATE.fullmatch(text) else None


def _short_date(raw: bytes) -> date | None:
    if not (parts := _SHORT_DATE.fullmatch(raw)):
        return None
    try:
        day, month, year = map(int, parts.groups())
        return date(year if year >= 100 else _FIRST_YEAR + (year - _FIRST_YEAR) % 100, month, day)
    except ValueError:
        return None
