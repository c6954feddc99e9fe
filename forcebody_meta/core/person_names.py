"""Whether a text is a person's name. Form alone cannot tell one from a city, so callers add the header's evidence."""

import re
import unicodedata

from .personal import HIDDEN, redacted

_LONGEST_NAME = 80
_MOST_WORDS = 6
_NAME_FORM = re.compile(r"(?:[^\W\d]|[\s.,^=/'’-])+")
_STAND_IN = re.compile(
    r"\b(?:anon\w*|subj\w*|patient\w*|participant\w*|volunt\w*|unknown|remov\w*|redact\w*|de ?id(?:ent\w*)?|phantom\w*"
    r"|pseudo\w*|blind\w*|hidden|withheld|test|none|null|nan|name|no|not|na|n a|sub|model|skeleton|actor|default|demo"
    r"|sample|dummy|static|control|operator|physician|admin\w*|user|service|(?:first|last)(?:name)?|x+)\b",
    re.I,
)
_ORGANISATION = re.compile(
    r"\b(?:lab|labs|laboratory|universit\w+|institut\w*|hospital|clinic|cent(?:er|re)|school|college|department|inc|ltd"
    r"|llc|gmbh|corp\w*|company|group|team|project|studios?|agency|images|photo\w*|camera|museum|library|foundation"
    r"|street|road|avenue|park|bridge|airport|station|island|lake|falls|river|city|county|the|of|and)\b",
    re.I,
)
# What stands before the colon of a channel's label, where that is no subject.
_EQUIPMENT = re.compile(
    r"left|right|upper|lower|force|moment|torque|plate|marker|point|angle|power|joint|body|rigid|segment|bone|root|rig\b"
    r"|sensor|device|channel|analog|signal|voltage|current|electric|acc|gyro|magnet|position|rotation|velocity|imported"
    r"|hand|foot|head|\barm|\bleg\b|\bhip|knee|ankle|pelvis|trunk|wand|prop|tool|robot|character|unlabel|treadmill|lead",
    re.I,
)
# Common given names of many languages. Those that are more often a word or a place are left out.
_COMMON = """
    aaron abdul abdullah abigail adam adrian agnieszka ahmad ahmed aisha akira alan albert alberto alejandro aleksandr
    alessandro alex alexander alexandra alexei ali alice alicia amanda amelia amina amir amit amy ana anders andrea
    andreas andrew andrzej angela anil anita ann anna anne anthony antonio arjun arthur ashley astrid ayse barbara ben
    benjamin betty bob brandon brenda brian bruno camille carl carla carlos carmen carol caroline catherine charles
    charlie charlotte chen chiara chinedu chloe chris christian christina christine christopher claire clara claudia
    cynthia dan daniel daniela dave david deborah deepak dennis diana diane diego dmitri donald donna dorothy douglas
    eduardo edward elena elizabeth ella ellen emeka emily emma eric erik erin ethan eva eve fatima fatma felix fernando
    francesca francesco francisco frank gabriel gabriela gary george giovanni giulia giuseppe grace greg gregory hana
    hannah hans harry haruto hassan heather helen helena henry hiroshi hugo hussein ian ibrahim igor ines ingrid irina
    isabel isabella ivan jack jacob jakub james jan jane janet jason javier jean jeff jeffrey jennifer jens jessica jim
    jing joan joao joe johan johanna johannes john jonas jonathan jorge jose joseph joshua juan judith julia julie
    julien justin karen karin karl katarzyna kate katherine kathleen keith kelly kenji kenneth kevin kim kimberly klaus
    kofi kwame larry lars laura lauren lea lee lei leila lena leo li liam linda lisa liu louis louise luca lucas lucia
    lucy luis lukas manuel marco margaret maria marie mario mark marta martha martin mary maryam mateo matteo matthew
    matthias megan mehmet mei melissa mia michael michel michelle miguel mike ming mohamed mohammad mohammed monica
    muhammad mustafa nadia nancy natalia natalie nathan neha ngozi nguyen nicholas nicolas nicole nikolai nina noah nora
    olga oliver olivia omar oscar pablo pamela paolo patricia patrick paul paula pedro peter petra philip pierre piotr
    pooja priya rachel rafael rahul raj rajesh ravi raymond rebecca ricardo richard robert roberto roger ronald rosa
    ruth ryan sabine sakura sam samantha samuel sandra sanjay sara sarah scott sean sebastian sergei sergio sharon
    silvia simon sofia sophia sophie stefan stephanie stephen steve steven susan sven svetlana takashi tatiana teresa
    thomas tim timothy tom tomas tomasz tyler valentina vanessa victor vikram vincent vladimir walter wang wei william
    wolfgang xin yan yang ying yuki yusuf zainab zhang zoe
"""
_GIVEN_NAMES = frozenset(_COMMON.split())
_ALSO_WORDS = {"Mark", "Jack", "Frank", "Grace", "Jan", "Rosa", "Lee", "Sam", "Tim", "Adam", "Ana", "Ben", "Bob", "Leo"}
_TWO_WORDS = re.compile(r"/([A-Z][a-z]{2,})[ _.-]?([A-Z][a-z]{2,})")


def words_of(text: str) -> list[str]:
    """`JaneDoe`, `jane_doe` and `Jane^Doe` have two words each."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text))


def may_be_name(text: str) -> bool:
    """For a field that is meant for a name: whether it holds one, and no code, initials or word such as `Anonymous`."""
    if len(text) > _LONGEST_NAME:
        return False
    letters = "".join(c for c in text if not unicodedata.category(c).startswith("M"))  # without vowel signs
    words = words_of(letters)
    if not 0 < len(words) <= _MOST_WORDS or not _NAME_FORM.fullmatch(letters):
        return False
    if _STAND_IN.search(" ".join(words)) or _ORGANISATION.search(" ".join(words)):
        return False
    if not text.isascii():  # two Chinese characters are a whole name
        return len("".join(words)) > 1
    return max(map(len, words)) > 2 and not (len(words) == 1 and words[0].isupper() and len(words[0]) <= 4)


def may_be_full_name(text: str) -> bool:
    """Two or more words that start with a capital, as opposed to `calculate_area` or `acetic acid`."""
    capitalised = [word for word in re.split(r"[\s,^_]+", text) if word[:1].isupper()]
    return len(capitalised) > 1 and may_be_name(text)


def has_given_name(text: str) -> bool:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return not _GIVEN_NAMES.isdisjoint(word.lower() for word in words_of(plain)) and may_be_name(text)


def subject_in_label(label: str) -> str | None:
    """Capture software puts the subject before a marker's name, as in `Jane Doe:LASI`."""
    prefix, _, marker = label.partition(":")
    if not marker or marker[0] in " /\\":
        return None
    name = re.sub(r"[\s_-]*\d+$", "", prefix)
    is_full_name = may_be_full_name(" ".join(words_of(name))) and not _EQUIPMENT.search(name)
    return prefix if is_full_name or has_given_name(name) else None


def has_name_in_path(path: str) -> bool:
    """Whether a file or a folder starts with a full name, as `Jane_Doe_walk.c3d` does."""
    pairs = _TWO_WORDS.findall(f"/{path}")
    return bool(pairs) and any(
        given.lower() in _GIVEN_NAMES
        and given not in _ALSO_WORDS
        and may_be_name(family)
        and not _EQUIPMENT.search(family)
        for given, family in pairs
    )


def redacted_label(label: str) -> str:
    """As `redacted`, for the name of a channel."""
    subject = subject_in_label(label)
    return redacted(HIDDEN + label.removeprefix(subject) if subject else label)
