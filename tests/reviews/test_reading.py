import datetime as dt
import gzip
import json

import duckdb
import polars as pl
import pytest

from pipelines.errors import InputError
from pipelines.reviews.normalise import read_reviews
from tests.builders import NOW, load

CLEAN = (
    "review_id,created_at,rating,title,text,platform\n"
    '7,2025-05-26T08:30:00Z,4,Café,"Two\nlines, ""quoted""",ios\n'
    "8,2025-05-27T23:59:59Z,1,,,android\n"
)


@pytest.fixture
def read(tmp_path):
    def read(content, timezone=None):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_reviews(tmp_path / "file", range(1, 6), timezone, NOW)

    return read


def test_a_clean_file_gives_typed_reviews(read):
    first, second = read(CLEAN).reviews.iter_rows(named=True)
    assert (first["review_id"], first["rating"], first["text"]) == ("7", 4, 'Two\nlines, "quoted"')
    assert first["created_at"].isoformat() == "2025-05-26T08:30:00"
    assert (second["title"], second["text"], second["country"]) == (None, None, None)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN + ",,,,,\n\n",
        CLEAN.replace(",", ";").replace("lines;", "lines,"),
        CLEAN.replace("review_id,created_at", " Review ID ,Created_At"),
        CLEAN.replace(",4,", ", 4.0 ,").replace("ios", "iOS"),
        CLEAN.replace("T08:30:00Z", " 10:30:00+02:00"),
        CLEAN.replace("T08:30:00Z", " 08:30 UTC"),
    ],
)
def test_ordinary_savings_read_the_same(read, saved):
    assert read(saved).reviews.equals(read(CLEAN).reviews)


@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_typed_parquet_reads_the_same(read, tmp_path, unit):
    clean = read(CLEAN).reviews
    clean.with_columns(
        pl.col("created_at").dt.cast_time_unit(unit).dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Seoul"),
        pl.col("review_id", "rating").cast(pl.Float64),
        pl.col("platform").cast(pl.Categorical),
        country=None,
    ).write_parquet(tmp_path / "typed.parquet")
    assert read((tmp_path / "typed.parquet").read_bytes()).reviews.equals(clean)


def test_a_time_without_a_zone_is_utc_with_a_note_unless_told(read):
    file = "created_at,rating,text\n2025-05-26 01:00,5,a\n2025-05-26T01:00:00Z,5,b"
    assumed, told = read(file), read(file, "Asia/Seoul")
    assert assumed.reviews["created_at"].dt.hour().to_list() == [1, 1]
    assert "read as UTC (1 of them)" in assumed.notes[0]
    assert told.reviews["created_at"].dt.date().to_list() == [dt.date(2025, 5, 25), dt.date(2025, 5, 26)]
    assert told.notes == []


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "is empty"),
        ("created_at,rating\n", "no reviews"),
        ("created_at,stars\n2025-01-01,5", "no rating column"),
        ("created_at,rating,rating\n2025-01-01,5,4", "more than one rating"),
        ("created_at,rating\n02/05/2025,5", "created_at is not a valid date.*row 2"),
        ("created_at,rating\n2025-01-01,9", "rating is not a whole number from 1 to 5"),
        ("created_at,rating,text\n2025-01-01,5,a\n2025-01-01,5,b, c\n", "4 values on line 3"),
        ('created_at,rating,text\n2025-01-01,5,a\n2025-01-01,5,"cut sh', "never closed.*line 3"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (gzip.compress(CLEAN.encode()), "gzipped"),
        ('[{"rating": 5}]', "JSON"),
        (b"PAR1 cut short", "damaged"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(read, content, complaint):
    with pytest.raises(InputError, match=complaint):
        read(content)


def test_a_few_ratings_off_the_scale_are_not_taken_for_the_whole_story(read):
    """Keeping only the 1 to 5 of a ten-point scale would invent a distribution."""
    rows = "".join(f"2025-01-01,{rating}\n" for rating in [1, 1, 2, 3, 4, 5, 5, 5, 7, 8, 10, 10])
    with pytest.raises(InputError, match="another scale"):
        read("created_at,rating\n" + rows)


def test_bad_rows_are_set_aside_with_their_reasons(store):
    bad = ["2025-02-30,5", "2099-01-01,5", "1970-01-01,5", ",5", "2025-01-01,4.5", "2025-01-01,"]
    receipt = load(store, "\n".join(["created_at,rating", *bad, *["2025-01-01,5"] * 6]))
    assert (receipt.read, receipt.added, receipt.rejected) == (12, 6, 6)
    (path,) = store.shelf("app").rejects.iterdir()
    rejects = [json.loads(line) for line in path.read_text().splitlines()]
    assert [reject["row"] for reject in rejects] == [2, 3, 4, 5, 6, 7]
    for reject, reason in zip(rejects, ["valid date", "future", "before 1995", "blank", "whole", "whole"], strict=True):
        assert reason in reject["reason"]


def test_other_columns_are_never_stored(store):
    load(store, "created_at,rating,author,text\n2025-01-01,5,someone@example.com,fine\n")
    (batch,) = store.shelf("app").batches.iterdir()
    assert "someone" not in repr(pl.read_parquet(batch).rows())


@pytest.mark.parametrize("texts", [['a 5" phone', "fine", "ok"], ['a 5" phone', "fine", 'a 7" one']])
def test_a_quote_inside_a_bare_value_is_text(read, texts):
    assert (
        read("created_at,rating,text\n" + "".join(f"2025-01-01,5,{t}\n" for t in texts)).reviews["text"].to_list()
        == texts
    )


def test_a_midnight_that_the_clocks_skipped_is_still_that_day(read):
    (time,) = read("created_at,rating\n2025-09-07,5", "America/Santiago").reviews["created_at"]
    assert time.isoformat() == "2025-09-07T04:00:00"


def test_a_placeholder_is_no_id_and_no_platform_but_may_be_a_review(store, read):
    file = "review_id,created_at,rating,text,platform\n" + "N/A,2025-01-01,5,None,null\n" * 3
    assert read(file).reviews.select("review_id", "text", "platform").row(0) == (None, "None", None)
    assert load(store, file).total == 3


def test_parquet_with_uuids_loads_and_other_odd_types_are_explained(read, tmp_path):
    def parquet(columns):
        duckdb.sql(f"COPY (SELECT {columns}, 5 AS rating FROM range(3)) TO 'odd.parquet'")
        return (tmp_path / "odd.parquet").read_bytes()

    assert read(parquet("uuid() AS review_id, DATE '2025-01-01' AS created_at")).reviews["review_id"].n_unique() == 3
    for odd in ("[1, 2] AS text", "{'a': 1} AS text", "'\\xFF'::BLOB AS text"):
        with pytest.raises(InputError, match="its text column"):
            read(parquet(f"{odd}, DATE '2025-01-01' AS created_at"))
