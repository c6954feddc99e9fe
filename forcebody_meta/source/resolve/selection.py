"""Which files of the data folder are the release's data."""

from collections.abc import Collection, Iterator

from forcebody_meta.core.names import name_matches
from forcebody_meta.core.text import nearest
from forcebody_meta.source.log import Log
from forcebody_meta.source.specs import SourceSpec
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.exclusions import excluded, folders_above, unmatched
from forcebody_meta.storage.leftovers import leftovers
from forcebody_meta.storage.paths import is_glob, is_hidden, is_hidden_name, matching, suffix, tidy
from forcebody_meta.storage.patterns import as_glob

_MOST_COMPARED = 5000  # names, in the search for a near match


def select_data(store: Store, source_path: str | None, outputs: Collection[str], log: Log) -> list[str]:
    """All files but the source, the outputs, what is excluded, leftovers, and dotfiles that no pattern names."""
    spec = log.source.spec
    store.reveal(_named_dotfiles(spec, store))
    listed = list(store.files)  # the listing makes the findings
    unlisted = [finding.file or "" for finding in store.findings]
    # What the listing left out may be a folder.
    gone = excluded(spec.exclusions, [*listed, *unlisted, *(f"{path}/" for path in unlisted if path)])
    log.extend(f for f in store.findings if f.file not in gone and f"{f.file}/" not in gone)
    paths = [path for path in listed if path not in gone and path not in outputs and path != source_path]
    notes = list(leftovers(store, paths, source_path))
    log.extend(notes)
    left_out = {note.file for note in notes}
    return [path for path in paths if path not in left_out]


def report_unmatched_exclusions(store: Store, log: Log) -> None:
    """A misspelt pattern would let into the release just what it was meant to keep out."""
    required = [entry.pattern for entry in log.source.spec.exclude if not entry.optional]
    if suspects := unmatched(required, store.files):
        entries = store.all_entries()
        for pattern in unmatched(suspects, entries):
            if not pattern:
                fix = 'Put a pattern that starts with `!` or `#` in quotes, as in "!keep.log".'
            else:
                near = _near_match(pattern, entries)
                fix = f"Did you mean `{near}`?" if near else "Correct it."
                fix += f' If there may be no such files, write `{{pattern: "{pattern}", optional: true}}`.'
            log.report("empty-pattern", f"`{pattern}` under `exclude` matches nothing.", pattern, fix, "exclude")


def _near_match(pattern: str, entries: list[str]) -> str | None:
    """The pattern with one step, or its extension, spelt as in the folder; or else the nearest path."""
    negation = "!" if pattern.startswith("!") else ""
    steps = pattern.removeprefix("!").replace("\\", "/").split("/")
    folders = sorted({folder for entry in entries for folder in folders_above(entry)}, key=len)
    paths = [*folders, *entries][:_MOST_COMPARED]
    names = {name for path in paths for name in path.split("/")}
    guesses = ["/".join(steps)]
    for at, step in enumerate(steps):
        choices = {f"*{suffix(entry)}" for entry in entries} if is_glob(step) else names
        if step.strip("*") and (close := nearest(step, sorted(choices))):
            guesses.append("/".join([*steps[:at], close, *steps[at + 1 :]]))
    guesses.append(f"**/{guesses[0].lstrip('/')}")
    fruitless = unmatched(guesses, entries)
    near = next((guess for guess in guesses if guess not in fruitless), None) or nearest(guesses[0], paths)
    return near and negation + near


def _named_dotfiles(spec: SourceSpec, store: Store) -> list[str]:
    """`*` passes over a name that starts with a dot. Each such name in a path needs a step that spells the dot."""
    selecting = [as_glob(tidy(pattern)) for pattern in _patterns_in(spec) if is_hidden(tidy(pattern))]
    restoring = [pattern[1:] for pattern in spec.exclusions if pattern.startswith("!") and is_hidden(pattern[1:])]
    if not selecting and not restoring:
        return []
    hidden = [entry for entry in store.all_entries() if is_hidden(entry) and not entry.endswith("/")]
    reached = [(p, matching([p] if is_glob(p) else [p, f"{p.rstrip('/')}/**"], hidden)) for p in selecting]
    reached += [(pattern, sorted(excluded([pattern], hidden))) for pattern in restoring]
    return [path for pattern, paths in reached for path in paths if _spells_its_dots(pattern, path)]


def _spells_its_dots(pattern: str, path: str) -> bool:
    dotted = [step for step in pattern.split("/") if step.startswith(".")]
    return all(any(name_matches(step, name) for step in dotted) for name in path.split("/") if is_hidden_name(name))


def _patterns_in(spec: SourceSpec) -> Iterator[str]:
    for name, entry in (*spec.arrays.items(), *spec.files.items()):
        yield from entry.glob or [entry.path or name]
    for table in spec.tables.values():
        yield from table.derive.patterns.values() if table.derive else filter(None, [table.path])
        yield from (*table.splits.files.values(), *table.splits.lists.values())
