import gzip
import io
import json
import zipfile

import openpyxl
import polars as pl
import pytest

from pipelines.config import limits
from pipelines.errors import InputError
from tests.builders import delivered, read, save, workbook

HEADER = "created_at,rating,text\n"
ROW = "2025-01-01,5,fine\n"


def test_a_file_over_the_limit_is_refused_unread():
    with save(HEADER).open("ab") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)  # Sparse, so it takes no room.
    with pytest.raises(InputError, match="size limit of 2 GiB; split it"):
        delivered(save(HEADER, "small"), save(HEADER, "small").with_name("file"))


def padded_workbook():
    saved = io.BytesIO(workbook(reviews=[["created_at", "rating"], ["2025-01-01", 5]]))
    with zipfile.ZipFile(saved, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 5_000_000)
    return saved.getvalue()


def padded_parquet():
    saved = io.BytesIO()
    pl.DataFrame({"created_at": "2025-01-01", "rating": 5, "text": "a" * 5_000_000}).write_parquet(
        saved, statistics=False
    )
    return saved.getvalue()


@pytest.mark.parametrize(
    "packed", [lambda: gzip.compress((HEADER + ROW * 300_000).encode()), padded_workbook, padded_parquet]
)
@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_FILE_BYTES", "size limit"), ("MAX_BYTES_AT_ANY_EXPANSION", "limit of 200 times")]
)
def test_a_small_file_that_unpacks_to_too_much_is_refused(packed, limit, message, monkeypatch):
    monkeypatch.setattr(limits, limit, 1_000_000)
    with pytest.raises(InputError, match=f"decompresses past the {message}"):
        read(packed())


def test_one_far_away_cell_is_refused_and_mere_formatting_is_not():
    def with_last_cell(value):
        book, saved = (
            openpyxl.load_workbook(io.BytesIO(workbook(a=[["date", "stars"], ["2025-01-01", 5]]))),
            io.BytesIO(),
        )
        book.active.cell(1_048_576, 16_384, value).number_format = "0.00"
        book.save(saved)
        return saved.getvalue()

    assert read(with_last_cell(None)).reviews.height == 1
    with pytest.raises(InputError, match="column XFD and row 1,048,576"):
        read(with_last_cell("x"))


@pytest.mark.parametrize("lines", [1, 2])
def test_nesting_is_limited_and_brackets_in_text_are_not_nesting(lines):
    def nested(depth):
        review = json.dumps({"created_at": "2025-01-01", "rating": 5, "text": '\\"' + "[{" * 99})
        return f'{review[:-1]}, "extra": {"[" * (depth - 1)}{"]" * (depth - 1)}}}\n' * lines

    assert read(nested(limits.MAX_NESTING)).reviews.height == lines
    for depth in (limits.MAX_NESTING + 1, 100_000):
        with pytest.raises(InputError, match="nested past the limit of 64"):
            read(nested(depth))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: f'{HEADER}{ROW}2025-01-01,5,"{text}"\n{ROW}',
        lambda text: [{"created_at": "2025-01-01", "rating": 5, "text": each} for each in ("fine", text, "fine")],
    ],
    ids=["csv", "json"],
)
@pytest.mark.parametrize("piece", ["word ", "a, b ", "line\n"])
def test_one_reviews_length_is_limited(saved, piece):
    assert read(saved(piece * 19_000)).reviews.height == 3
    for count in (21_000, 200_000):
        with pytest.raises(InputError, match=r"(line 3|row 2) that is over the length limit of 100,000"):
            read(saved(piece * count))


def test_rows_and_columns_are_limited(monkeypatch):
    with pytest.raises(InputError, match="more columns than the limit"):
        read([{"created_at": "2025-01-01", "rating": 5, f"key{n}": 1} for n in range(limits.MAX_COLUMNS)])
    monkeypatch.setattr(limits, "MAX_ROWS", 0)
    with pytest.raises(InputError, match="more rows than the limit"):
        read(padded_parquet())


def test_reviews_that_are_all_very_long_are_refused_and_a_few_such_are_read():
    long_row = f"2025-01-01,5,{'word ' * 18_000}\n"
    with pytest.raises(InputError, match="characters on average, over the limit of 4,000"):
        read(HEADER + long_row * 60)
    assert read(HEADER + long_row * 60 + ROW * 2000).reviews.height == 2060
