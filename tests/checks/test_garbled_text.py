import json

import pytest
from helpers import codes, write

import forcebody_meta

SOUND = ["It’s “fine” – naïve café", "Москва, «ёлка»", "ÄÖÜ Größe", "東京の天気", "NÃO É", "Âge: 5 ×10³", "¿Qué? ¡Sí!"]


def check(folder, records):
    return forcebody_meta.check(write(folder, {"t.jsonl": "".join(json.dumps(record) + "\n" for record in records)}))


@pytest.mark.parametrize("wrong", ["cp1252", "latin-1", "cp1251", "mac_roman"])
def test_one_finding_counts_the_rows_at_any_depth(tmp_path, wrong):
    garbled = "It’s the café’s".encode().decode(wrong)
    records = [{"text": text, "turns": [{"says": "hello"}, {"says": text}]} for text in SOUND]
    records[2]["text"] = records[2]["turns"][0]["says"] = records[5]["turns"][1]["says"] = "word " * 50 + garbled
    (finding,) = (f for f in check(tmp_path, records).findings if f.code == "garbled-text")
    assert (finding.count, finding.total, finding.line) == (2, 7, 3)
    assert finding.examples[1].startswith("line 6: ") and "the caf" in finding.examples[1]


def test_a_lost_character_is_garbled(tmp_path):
    assert "garbled-text" in codes(check(tmp_path, [{"text": "caf\ufffd"}, {"text": "tea"}]))


def test_sound_text_in_any_script_is_not(tmp_path):
    assert "garbled-text" not in codes(check(tmp_path, [{"text": text} for text in SOUND]))
