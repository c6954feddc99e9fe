from helpers import TABLE, make

ACCEPT = """\
accept:
  - {code: duplicate-content, file: t.csv, field: b, reason: Two raters saw each item.}
  - {code: personal-data, file: contacts.txt, reason: The helpdesk agreed.}
ignore: {secret: A revoked key in keys.txt., unportable-name: Only for Linux.}
"""


def test_the_card_lists_what_was_accepted_of_quality_and_nothing_of_privacy(tmp_path):
    assert make(tmp_path, TABLE + ACCEPT).ok
    card = (tmp_path / "README.md").read_text()
    issues = card.partition("## Known issues\n\n")[2].partition("\n\n")[0].splitlines()
    assert issues[0].startswith("- `duplicate-content` in `b` and `t.csv`") and "Two raters" in issues[0]
    assert "Only for Linux" in issues[1] and len(issues) == 2
    assert not any(word in card for word in ("contacts.txt", "helpdesk", "keys.txt", "personal-data"))


def test_a_card_without_issues_has_no_such_section(tmp_path):
    make(tmp_path)
    assert "Known issues" not in (tmp_path / "README.md").read_text()
