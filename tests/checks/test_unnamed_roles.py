"""Faults are found whatever the columns are called and however the items are nested. All data is synthetic."""

import io
import json
import random

import numpy as np
import pytest
from audit_helpers import WORDS, as_csv, as_lines, audit, evidence_of, figures, sentences
from helpers import write
from PIL import Image

import forcebody_meta
from forcebody_meta.checks.results import Unverified
from forcebody_meta.checks.values import rules
from forcebody_meta.data.examples.folding import folded
from forcebody_meta.data.infer.roles import roles_in

TEXTS = sentences(300)


def checked(folder, files):
    return forcebody_meta.check(write(folder, files)).findings


def severities(findings, code):
    return [finding.severity for finding in findings if finding.code == code]


def test_copied_wide_rows_with_many_classes_and_a_trailing_comma(tmp_path):
    chance = random.Random(0)
    cases = [{f"sign_{word}": int(chance.random() < 0.2) for word in WORDS[:40]} for _ in range(30)]
    rows = [case | {"prognosis": WORDS[n]} for n, case in enumerate(cases)]
    files = {"train.csv": as_csv(rows * 10).replace("\n", ",\n"), "test.csv": as_csv(rows[:20])}
    assert figures(audit(tmp_path, files)) == [("duplicate-content", 270, 320), ("split-leak", 20, 20)]


@pytest.mark.parametrize("last", ["label", "size"])
def test_rows_that_chance_could_make_equal_are_a_note(tmp_path, last):
    rows = [{"wet": n % 2, "cold": n // 2 % 2, last: n // 4 % 2} for n in range(120)]
    files = {"train.csv": as_csv(rows[:100]), "test.csv": as_csv(rows[100:])}
    assert audit(tmp_path, files) == []
    assert figures(audit(tmp_path, files, "note"))[-1] == ("split-leak", 20, 20)


def test_without_a_header_the_class_is_the_label_and_a_venue_no_input(tmp_path):
    venues = ["in a news release" if n % 5 == 0 else text for n, text in enumerate(sentences(200, 4, seed=1))]
    rows = [[f"{n}.json", WORDS[n % 6], TEXTS[n], WORDS[n % 40], WORDS[n % 3], venues[n]] for n in range(200)]
    rows[171][2] = rows[4][2]
    train, test = ("".join("\t".join(row) + "\n" for row in part) for part in (rows[:150], rows[150:]))
    found = audit(tmp_path, {"train.tsv": train, "test.tsv": test})
    assert figures(found) == [("label-conflict", 2, 200), ("split-leak", 1, 50)]


def test_a_text_and_a_class_need_no_names(tmp_path):
    rows = [{"v1": WORDS[n % 2], "v2": TEXTS[n % 59]} for n in range(60)]
    assert figures(audit(tmp_path, {"sms.csv": as_csv(rows)})) == [("label-conflict", 2, 60)]


@pytest.mark.parametrize("as_columns", [False, True])
@pytest.mark.parametrize("by_letter", [False, True])
def test_options_are_what_the_answer_points_into(tmp_path, as_columns, by_letter):
    rows = []
    for n in range(60):
        options = WORDS[4 * n : 4 * n + 4] if n != 7 else [WORDS[0], WORDS[1], WORDS[1], WORDS[2]]
        cells = {f"wahl_{at + 1}": text for at, text in enumerate(options)} if as_columns else {"wahl": options}
        rows.append({"frage": TEXTS[n % 58], **cells, "richtig": "abcd"[n % 4] if by_letter else options[n % 4]})
    assert figures(audit(tmp_path, {"exam.jsonl": as_lines(rows)})) == [("bad-choice", 1, 60)]


def test_turns_beside_a_class_are_no_options(tmp_path):
    rows = [{"turns": TEXTS[n : n + 4], "reply": TEXTS[-n], "label": n % 2} for n in range(60)]
    (roles,) = roles_in(evidence_of(tmp_path, {"train.jsonl": as_lines(rows)}).contents).values()
    assert roles.label == "label" and not roles.options


def asked(n):
    options = WORDS[3 * n : 3 * n + 3]
    return {"question": TEXTS[n], "choice": options, "answer": options[n % 3]}


def test_questions_nested_in_a_record_are_items(tmp_path):
    records = [[TEXTS[200 + n : 202 + n], [asked(2 * n), asked(2 * n + 1)], f"{n}-1"] for n in range(40)]
    records[35][0], records[35][1][1] = records[2][0], asked(4)
    records[36][1][0] = asked(6)  # of another passage, so no leak
    records[9][1][1]["choice"][2] = records[9][1][1]["choice"][0]
    files = {"train.json": json.dumps(records[:30], indent=1), "test.json": json.dumps(records[30:], indent=1)}
    found = audit(tmp_path, files)
    assert figures(found) == [("bad-choice", 1, 80), ("split-leak", 1, 20)]
    assert TEXTS[4][:30] in next(finding for finding in found if finding.code == "split-leak").examples[0]


def test_questions_two_lists_deep_are_items_and_their_quotes_are_filtered(tmp_path):
    def paragraph(n):
        questions = [f"{TEXTS[100 + n]} ann@uni-x.de", f"{TEXTS[100 + n]} ann@uni-x.de" if n == 5 else TEXTS[200 + n]]
        return {"context": TEXTS[n], "qas": [{"question": q[-40:], "answers": [{"text": WORDS[n]}]} for q in questions]}

    records = [{"title": WORDS[n], "paragraphs": [paragraph(2 * n), paragraph(2 * n + 1)]} for n in range(10)]
    (copy,) = audit(tmp_path, {"dev.json": json.dumps({"data": records})})
    assert (copy.code, copy.count, copy.total) == ("duplicate-content", 1, 40) and "ann@" not in copy.examples[0]


@pytest.mark.parametrize("other", ["Stay home??\ufffd now", "_Stay __ home_ now", "#Stay\u200b home، now।"])
def test_folding_drops_stray_characters(other):
    assert folded(other) == folded("stay home now")


def saved(pixels, kind, side=64):
    Image.fromarray(pixels.astype(np.uint8)).resize((side, side)).save(output := io.BytesIO(), kind)
    return output.getvalue()


def test_a_photo_beside_its_mask_has_the_class_of_a_folder_above(tmp_path):
    files = {}
    for n in range(24):
        pixels, stem = np.random.RandomState(n % 23).rand(8, 8), f"{['Crack', 'Free'][n % 2]}/Imgs/num_{n}"
        files |= {f"{stem}.jpg": saved(pixels * 255, "JPEG", 64 + n), f"{stem}.png": saved(pixels * n, "PNG", 64 + n)}
    assert figures(audit(tmp_path, files)) == [("label-conflict", 1, 24)]


def test_a_tabbed_text_file_with_stray_quotes_is_a_table(tmp_path):
    texts = [f'"{text}" she said' if n % 9 == 4 else text for n, text in enumerate(TEXTS[:59])]
    texts[30] = f'"{texts[30]}'
    lines = "".join(f"{n}\t{n % 2}\t{texts[n % 59]}\n" for n in range(60))
    assert figures(audit(tmp_path, {"train.txt": "id\tLabel\tTweet text\n" + lines})) == [("label-conflict", 2, 60)]


def test_an_image_beside_each_photo_is_not_compared(tmp_path):
    chance, files = np.random.RandomState(0), {}
    for n in range(12):
        files[f"tiles/{n}.jpg"] = saved(chance.rand(8, 8) * 255, "JPEG")
        files[f"tiles/{n}.png"] = saved((np.random.RandomState(max(n, 1)).rand(8, 8) > 0.5) * (255 - n), "PNG")
    assert audit(tmp_path, files) == []


def test_each_cause_is_told_once(tmp_path):
    rows = [{"text": text, "x": 1, "z": 2, "label": WORDS[n % 2]} for n, text in enumerate(TEXTS[:60])]
    rows[3]["text"] += " cafÃ© crÃ¨me"
    parts = {"train.csv": rows[:40], "test.csv": rows[40:], "all.csv": rows}
    found = checked(tmp_path, {name: as_csv(own).replace(",z,", ",x,") for name, own in parts.items()})
    assert severities(found, "duplicate-header") == ["warning"]
    assert [(finding.count, finding.total) for finding in found if finding.code == "garbled-text"] == [(1, 60)]


@pytest.mark.parametrize(("column", "severity"), [("text", "note"), ("contact", "warning")])
def test_an_address_in_running_text_is_a_note(tmp_path, column, severity):
    rows = [{"text": text, "contact": "none", "label": WORDS[n % 2]} for n, text in enumerate(TEXTS[:40])]
    rows[3][column] += " ann@uni-x.de"
    assert severities(checked(tmp_path, {"train.csv": as_csv(rows)}), "personal-data") == [severity]


def test_a_side_file_does_not_skip_the_leak_rule(tmp_path):
    rows = [{"text": text, "label": WORDS[n % 2]} for n, text in enumerate(TEXTS[:60])]
    np.savez(cache := io.BytesIO(), words=np.array([{}], object))
    files = {"train.csv": as_csv(rows[:40]), "test.csv": as_csv(rows[40:]), "indexed.npz": cache.getvalue()}
    gaps = {result.code for result in rules.repeated(evidence_of(tmp_path, files)) if isinstance(result, Unverified)}
    assert gaps == {"duplicate-content"}


def test_a_split_may_be_joined_to_a_name(tmp_path):
    rows = [{"text": TEXTS[n % 59], "label": WORDS[n % 59 % 2]} for n in range(60)]
    files = {"SMSTrain.csv": as_csv(rows[:40]), "SMSTest.csv": as_csv(rows[40:])}
    assert figures(audit(tmp_path, files)) == [("split-leak", 1, 20)]
