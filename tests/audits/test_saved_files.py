"""The audits' files as spreadsheets, chat models and other systems save them."""

import json
import unicodedata

import pytest

from pipelines.audits.agreement.ratings_file import RatingsLayout, read_ratings
from pipelines.audits.canon.canon_files import read_canon, read_passages
from pipelines.audits.labels.labelled_set import read_labelled_set
from pipelines.audits.simulators.flat_log import LogOptions
from pipelines.audits.simulators.log_file import read_log
from pipelines.config.settings import TopicSettings
from pipelines.errors import InputError
from pipelines.store.store import Store
from tests.builders import save

DECOMPOSED = unicodedata.normalize("NFD", "Zoë")


def dwells(column, *cells):
    rows = "".join(f"ann;one;{1_700_000_000 + at};{cell}\n" for at, cell in enumerate(cells))
    log = read_log(save(f"user;item;time;{column}\n{rows}"), LogOptions(consent=True, licence="licensed"), str)
    return [event.dwell for event in log.users[0].events]


@pytest.mark.parametrize(("column", "cell"), [("dwell_ms", "12,500"), ("dwell_ms", "12.500"), ("dwell", "1,200")])
def test_a_dwell_that_may_be_in_thousands_is_refused(column, cell):
    with pytest.raises(InputError, match=f"line 3: '{cell}' may have a thousands separator"):
        dwells(column, "800", cell)


def test_a_dwell_with_three_decimals_is_read():
    assert dwells("dwell", "12.500", "3.250") == [12.5, 3.25]
    assert dwells("dwell", "12,500", "0,250") == [12.5, 0.25]
    assert dwells("dwell_ms", "812.500", "1250.000") == [0.8125, 1.25]


@pytest.mark.parametrize(
    ("label", "cause"), [("1,300", "thousands"), ("1.200,5", "thousands"), ("#DIV/0!", "a spreadsheet's error")]
)
def test_a_rating_that_a_spreadsheet_changed_is_refused(label, cause):
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        read_ratings(save(f"item;ann;bob\na;900;950\nb;800;{label}\n"), RatingsLayout())


@pytest.mark.parametrize("label", ["1.300", "1 300", "1\u00a0300"])
def test_thousands_beside_a_decimal_comma_are_refused(label):
    with pytest.raises(InputError, match=r"line 3: '1[. ]300' may have a thousands separator"):
        read_ratings(save(f"item;ann;bob\na;2,5;950\nb;800;{label}\n"), RatingsLayout())


def test_a_name_has_one_spelling_in_a_canon_and_in_prose():
    canon = read_canon(save({"entities": [{"name": DECOMPOSED, "status": "alive"}]}))
    (passage,) = read_passages(save(f"{DECOMPOSED} sails.", "story.txt"))
    assert (passage.text, canon.named_in(passage.text)) == ("Zoë sails.", {"Zoë"})


def test_a_trajectorys_item_is_spelt_as_it_is_in_a_table_of_predictions():
    event = {"item": DECOMPOSED, "time": "2026-01-01T10:00:00Z", "licence": "licensed"}
    log = read_log(save(json.dumps({"user_id": "ann", "consent": True, "events": [event]})), LogOptions(), str)
    assert log.users[0].events[0].item == "Zoë"


def test_the_fence_around_a_table_is_no_row():
    passages = read_passages(save("```csv\ntext,speaker\nHold fast.,Mara\n```\n", "story.csv"))
    assert [each.text for each in passages] == ["Hold fast."]


def test_a_few_control_characters_do_not_make_a_long_file_binary():
    lines = ["Mara sails."] * 200 + ["\x1b[32mShe lands.\x1b[0m"]
    assert [each.text for each in read_passages(save("\n\n".join(lines), "story.txt"))] == lines


@pytest.mark.parametrize("name", ["story.txt", "story.csv"])
@pytest.mark.parametrize("content", [b"text\n\x1b[32mMara\x1b[0m\n", "text\nZoë, Chloé, André ".encode() + b"\xf0 x\n"])
def test_a_refusal_offers_no_flag_that_only_reviews_have(name, content):
    with pytest.raises(InputError, match="save it again as UTF-8 with no control characters") as refusal:
        read_passages(save(content, name))
    assert "--encoding" not in str(refusal.value)


def labelled(content, folder):
    return read_labelled_set(Store(folder), save(content), "holdout", {}, {}, TopicSettings())


def test_a_labelled_set_names_the_ratings_that_it_cannot_use(tmp_path):
    rows = "It crashes,1 star,negative\nLovely app,5,positive\nVery slow,NA,negative\nGreat fun,4,positive\n"
    assert labelled(f"text,rating,tone\n{rows}", tmp_path).warnings == [
        "1 of the ratings are not numbers, such as '1 star', and are not used."
    ]


def test_a_labelled_set_with_only_a_header_has_no_rows(tmp_path):
    with pytest.raises(InputError, match="has no rows"):
        labelled("text,tone\n", tmp_path)
