"""What the names of columns say about their roles. Each pattern matches a whole name as `plain_name` spells it."""

import re


def plain_name(name: str) -> str:
    """`answer_key` for `answerKey` and for `question.Answer Key`."""
    last = re.sub(r"^.*\.(?=[^\W\d]\w)", "", name)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", "_", last)
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def _any_of(words: str, before: str = "", after: str = "") -> re.Pattern[str]:
    return re.compile(f"{before}(?:{'|'.join(words.split())}){after}")


_NUMBERED = r"(?:_(?:\d+|[a-j]))?"
_FORM = r"(?:_(?:id|idx|index|key|letter|label|name|text|str|num|number|option|choice))?"

# In order of precedence: beside `survived`, `class` is a passenger's.
LABELS = (
    _any_of("labels? gold gt ground_?truth", "(?:(?:gold|true|class|correct|target|final)_)?", _FORM),
    _any_of("answer ans correct right", "(?:(?:gold|correct|right|final|best)_)?", "_(?:idx|index|key|letter|label)"),
    _any_of("answers? ans correct cop solution_idx 答案", "(?:(?:gold|correct|right|final|best|true)_)?", _FORM),
    _any_of("targets? y", after=_FORM),
    _any_of(
        """survived outcome diagnosis churn(?:ed)? attrition exited fraud spam defaulted readmitted sentiment polarity
        intent emotion stance toxic sarcastic duplicate entailment_judgment verdict death_event loan_status""",
        "(?:is_|has_)?",
        _FORM,
    ),
    _any_of(r"class(?:es|ification)? species \w+_label", after=_FORM),
)
# These are labels only beside an input that is a text or a file.
LABELS_OF_TEXTS = _any_of(
    """outputs? response completion solution canonical_solution summary highlights translation tgt reference
    category topic relation rating stars score similarity (?:\\w+_)?tags slots digit""",
    after=_FORM,
)
ABOUT_THE_LABEL = re.compile(r"(?:^|_)(?:labels?|targets?|answers?|gold|annotator_?\d+|votes?|pred\w*)(?:_|$)")
JUDGED = _any_of("answer response output target summary completion solution", after="(?:_text)?")
FREE_ANSWERS = re.compile(r"answer|^ans$|output|response|completion|solution|summary|reference|translation")

INPUTS = _any_of(
    """questions? stem prompt input inputs instruction query text sentence sent premise hypothesis problem passage
    context ctx paragraph article document utterance tweet review claim goal story tokens 问题 题目""",
    r"(?:(?:input|full|raw|source|user)_)?",
    r"(?:_(?:text|body|stem))?" + _NUMBERED,
)
# These are inputs only in a table that has a label or splits.
LIKELY_INPUTS = _any_of(
    """title headline body content comment message sms abstract description dialog(?:ue)? conversations? messages
    words code func src startphrase evidence scenario caption transcript(?:ion)? smiles sequence""",
    after="(?:_text)?" + _NUMBERED,
)
# What a text is asked about, so that the same text may rightly come again with another.
SUBJECTS_OF_TEXTS = _any_of(
    "image img picture figure video audio db table context passage doc aspect term word entity span pronoun",
    after="s?(?:_(?:id|path|file|name|url|text|index))?" + _NUMBERED,
)
SOURCES = _any_of("source src", after="(?:_text)?")  # an input only beside a target that is a text
REMARKS = re.compile(r"expla|rational|reason|parse|url|source|note|licen|meta|canary|hint|support|author|name|date")
CIRCUMSTANCES = re.compile(r"genre|domain|year|fold|file|version|level|difficult|grade|subject|round|batch|^group$")
PROPERTIES = re.compile(r"(?:is|has|was|contains)_.+")  # of a text, which 0 and 1 state as they state a class
MASKS = re.compile(
    r"(?<![a-z])(?:masks?|seg\w*|annotations?|labels?|ground_?truth|gt\w*|depth|panoptic|trimaps?)(?![a-z])"
)

OPTION_LISTS = _any_of(
    "options? choices? endings candidates alternatives target_scores mc_?1?_targets multiple_choice_targets 选项",
    "(?:(?:answer|mc|candidate|possible)_)?",
    "(?:_(?:list|texts?|[a-z]{2}))?",  # or a language's code
)
OPTION_COLUMN = re.compile(
    r"(?P<stem>|(?:mc_)?(?:option|opt|op|choice|ending|answer|ans|sol|solution|candidate|alternative|选项))"
    r"_?(?P<place>[a-j]|\d\d?)"
)
DISTRACTORS = _any_of("distractors? (?:incorrect|wrong)_(?:answer|option|choice)", after=_NUMBERED)

IDS = _any_of(r"id idx ind index uid uuid guid qid pid key no nr row row_num(?:ber)? number unnamed_0 index_level_0")
ID_ENDINGS = re.compile(r".+_(?:id|idx|index|uid|no|number)")
FILE_NAMES = re.compile(r"(?:.+_)?(?:file_?name|(?:file_?)?path)")  # an id, in a row that holds the file itself
GROUPS = _any_of(
    "subject person patient participant speaker user donor writer author annotator worker", after="(?:_id)?"
)
TASKS = _any_of("task subtask subset language lang locale", after="(?:_name)?")
UNNAMED = re.compile(r"column_\d+")
