"""What a wrong unit looks like, and which values a unit makes absurd."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from forcebody_meta.data.profiles.signals import Signal, middle

from .oddities import Oddity, amount

_SPELLINGS = {
    "m": "m meter meters metre metres",
    "cm": "cm centimeter centimeters centimetre centimetres",
    "mm": "mm millimeter millimeters millimetre millimetres",
    "kg": "kg kilogram kilograms",
    "g": "gram grams",
    "s": "s sec second seconds",
    "rad": "rad radian radians",
    "deg": "deg degree degrees °",
    "N": "n newton newtons",
    "year": "year years yr y",
    "Hz": "hz hertz",
    "K": "kelvin",
    "degC": "degc °c celsius degree_celsius",
    "%": "% percent",
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_DEGREES = 180 / math.pi

# By declared unit: the factor by which a value is off, and what it is then in.
_MISTAKES: dict[str, dict[float, str]] = {
    "m": {1000: "millimetres", 100: "centimetres"},
    "cm": {10: "millimetres", 0.01: "metres"},
    "mm": {0.001: "metres", 0.1: "centimetres"},
    "kg": {1000: "grams", 9.81: "newtons"},
    "g": {0.001: "kilograms"},
    "s": {1000: "milliseconds"},
    "rad": {_DEGREES: "degrees"},
    "deg": {1 / _DEGREES: "radians"},
    "N": {0.001: "kilonewtons or body weights", 1 / 9.81: "kilograms", 1 / 70: "newtons a kilogram"},
    "year": {12: "months", 365: "days"},
}
_TOLERANCE = math.log(1.8)
_WIDEST_BODY_M = 30
_LEAST_REACH_MM = 15
_LEAST_RADIANS = 0.5
_JUST_OVER_PI = 3.2
_LEAST_GROUND_FORCE_N = 40
_MOST_GROUND_FORCE_N = 50_000


def plain_unit(unit: str) -> str:
    return "K" if unit == "K" else _UNITS.get(unit.strip().lower(), unit)


def likely_cause(factor: float, unit: str) -> str:
    """A sentence, or nothing."""
    named = {number: f"It may be in {name}." for number, name in _MISTAKES.get(plain_unit(unit), {}).items()}
    if not unit or "rad" in unit:
        named.setdefault(_DEGREES, "It may be in degrees where the rest are in radians.")
    if not unit or "deg" in unit:
        named.setdefault(1 / _DEGREES, "It may be in radians where the rest are in degrees.")
    powers = {
        10.0 ** (sign * power): f"It may be too {'large' if sign > 0 else 'small'} by a factor of {10**power:,}."
        for power in (1, 2, 3, 6)
        for sign in (1, -1)
    }
    for causes in (named, powers) if unit else (named | powers,):
        distances = {abs(math.log(factor / number)): cause for number, cause in causes.items() if factor > 0}
        if distances and min(distances) < _TOLERANCE:
            return distances[min(distances)]
    return ""


class Bounds(NamedTuple):
    """What a quantity in some unit can be."""

    what: str
    least: float
    greatest: float
    typical: float = math.nan


_OF_PEOPLE = {
    ("height|stature", "m"): Bounds("a person's height", 0.2, 2.8, 1.7),
    ("height|stature", "cm"): Bounds("a person's height", 20, 280, 170),
    ("height|stature", "mm"): Bounds("a person's height", 200, 2800, 1700),
    ("mass|weight", "kg"): Bounds("a person's mass", 0.2, 450, 70),
    ("age", "year"): Bounds("a person's age", 0, 125, 40),
}
_OF_ANYTHING = {
    ("lat|latitude", "deg"): Bounds("a latitude", -90, 90),
    ("lon|lng|longitude", "deg"): Bounds("a longitude", -180, 360),
    ("mass|weight", "kg"): Bounds("a mass", 0, math.inf),
    ("duration", "s"): Bounds("a duration", 0, math.inf),
    ("rate|fps|frequency", "Hz"): Bounds("a frequency", 0, math.inf),
    ("temp|temperature", "K"): Bounds("a temperature", 0, math.inf),
    ("temp|temperature", "degC"): Bounds("a temperature", -273.15, math.inf),
    ("humidity|share|probability|accuracy|saturation", "%"): Bounds("a share", 0, 100),
}
_QUALIFIER = r"((body|subject|patient|relative|sample|frame|air)[\W_]?)?"
_UNIT_SUFFIX = r"([\W_]+(m|cm|mm|kg|y|yr|years?|s|hz|k|c|deg)\W?)?"


def bounds_of(name: str, unit: str, is_of_people: bool) -> Bounds | None:
    """Only for a plain name such as `body_mass_kg`: a `mass_change` or a `step_height` can be anything."""
    for (words, own), bounds in {**_OF_ANYTHING, **(_OF_PEOPLE if is_of_people else {})}.items():
        plain = f"{_QUALIFIER}({words}){_UNIT_SUFFIX}"
        if own == plain_unit(unit) and re.fullmatch(plain, name, re.I):
            return bounds
    return None


_POINTS = re.compile(r"marker|keypoint|joint_?pos|^joints$", re.I)
_ANGLES = re.compile(r"angle|^poses?$", re.I)
_KEEPS_TURNING = re.compile(r"phase|unwrap|cumul|total|wheel|crank|motor|rotor|shaft|encoder|yaw|heading", re.I)


def absurd_signals(signal: Signal) -> Iterator[Oddity]:
    """Unlike the comparison of files, this still speaks when every file has the wrong unit."""
    field, unit = signal.field, plain_unit(signal.unit)
    is_points = field.representation in ("markers", "keypoints", "cop") or _POINTS.search(field.name)
    is_angles = field.representation in ("joint_angles", "smpl") or _ANGLES.search(field.name)
    reach = np.fmax.reduce(signal.reach, 1)
    usual_reach = middle(np.where(signal.reach > 0, signal.reach, np.nan), axis=1)  # one spike is no wrong unit
    is_moving, many = ~signal.is_dead, len(reach) >= 3
    if unit == "m" and is_points:
        is_absurd, words = (
            _extent(signal, usual_reach) > _WIDEST_BODY_M,
            "no body's points in metres. They may be millimetres or centimetres",
        )
    elif unit == "mm" and is_points and field.representation != "cop":
        is_absurd, words = is_moving & (reach < _LEAST_REACH_MM), "no body's points in millimetres. They may be metres"
    elif unit == "rad" and (is_angles or not (signal.is_clock or _KEEPS_TURNING.search(field.name))):
        is_absurd, words = usual_reach > 2 * math.tau, "more than two full turns. They may be degrees"
    elif unit == "deg" and is_angles and many:
        is_absurd, words = (
            is_moving & (_LEAST_RADIANS < reach.max() < _JUST_OVER_PI),
            "at most pi, in every file. They may be radians",
        )
    elif unit == "N" and field.representation == "grf" and many and 0 < reach.max() < _LEAST_GROUND_FORCE_N:
        is_absurd, words = is_moving, "too small to carry a body. They may be kilonewtons, or divided by weight or mass"
    elif unit == "N" and field.representation == "grf":
        is_absurd, words = (
            np.fmax.reduce(signal.size, 1) > _MOST_GROUND_FORCE_N,
            "far more than a body puts on the ground",
        )
    else:
        return
    for row in np.flatnonzero(is_absurd):
        seen = f"reaches {amount(reach[row], signal.unit)}. Such values are {words}."
        yield Oddity("absurd-value", field.name, signal.files[row], seen)


def _extent(signal: Signal, otherwise: np.ndarray) -> np.ndarray:
    """How far apart the points lie. That holds outdoors too, where they may all be far from the origin."""
    shape = signal.found.form.channel_shape
    if len(shape) != 2 or shape[0] < 3:
        return otherwise
    means = signal.mean.reshape(len(signal.files), *shape)
    return np.fmax.reduce(middle(np.abs(means - middle(means, axis=1)[:, None]), axis=1), 1) * 4
