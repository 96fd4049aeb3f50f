"""A small file is read cheaply, or refused by a limit before it becomes a large job.

These tests scale most of the limits down.
"""

import gzip
import io
import json
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipelines.config import limits
from pipelines.errors import InputError
from pipelines.reviews.readers import delimited, sheets
from pipelines.reviews.readers.column_mapping import header_likeness
from pipelines.reviews.readers.containers import open_tables
from tests.builders import read, save, workbook

HEADER = "created_at,rating,text\n"
ROW = "2025-01-01,5,fine\n"
RECORD = {"created_at": "2025-01-01", "rating": 5}
LINE = json.dumps(RECORD) + "\n"
LONG = "a b " * 2_500


def read_sheet(content):
    return sheets.read_rows(save(content), lambda header: (False, 0))


@pytest.fixture(params=[read, read_sheet], ids=["reviews", "other tables"])
def reader(request):
    return request.param


@pytest.fixture
def lower(monkeypatch):
    """A function that lowers one of the count limits, such as ROWS, for the test."""
    return lambda name, count: monkeypatch.setattr(limits, name, getattr(limits, name)._replace(in_any_file=count))


def parquet(count, columns, **options):
    saved = io.BytesIO()
    table = pa.table({"created_at": ["2025-01-01"] * count, "rating": [5] * count, **columns})
    pq.write_table(table, saved, compression="zstd", write_statistics=False, **options)
    return saved.getvalue()


def xlsx(rows, shared=()):
    """A workbook with this XML as its sheet's rows."""
    saved, empty = io.BytesIO(), zipfile.ZipFile(io.BytesIO(workbook(reviews=[])))
    strings = "".join(f"<si><t>{each}</t></si>" for each in shared)
    members = {name: empty.read(name) for name in empty.namelist()}
    members["xl/sharedStrings.xml"] = f"<sst>{strings}</sst>"
    members["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


def with_shared_text(count, text=LONG):
    header, row = (
        "<row>" + "".join(f'<c t="s"><v>{index}</v></c>' for index in indices) + "</row>"
        for indices in ((0, 1, 2), (3, 4, 5))
    )
    return xlsx(header + row * count, ["created_at", "rating", "text", "2025-01-01", "5", text])


REPEATS = {
    "dictionary": lambda count: parquet(count, {"text": [LONG] * count}),
    "category": lambda count: parquet(count, {"text": pa.array([LONG] * count).dictionary_encode()}),
    "view": lambda count: parquet(count, {"text": pa.array([LONG] * count, pa.string_view())}),
    "struct": lambda count: parquet(count, {"review": [{"text": LONG}] * count}),
    "list": lambda count: parquet(1, {"tags": [[LONG] * count]}),
    "map": lambda count: parquet(count, {"tags": pa.array([{"a": LONG}] * count, pa.map_(pa.string(), pa.string()))}),
    "fixed length": lambda count: parquet(count, {"text": pa.array([LONG.encode()] * count, pa.binary(len(LONG)))}),
    "prefixes": lambda count: parquet(
        count, {"text": [LONG] * count}, use_dictionary=False, column_encoding={"text": "DELTA_BYTE_ARRAY"}
    ),
    "row groups": lambda count: parquet(count, {"text": [LONG] * count}, row_group_size=90),
    "shared string": with_shared_text,
}


@pytest.mark.parametrize("kind", REPEATS)
def test_a_value_that_is_stored_once_counts_each_time_it_is_used(kind, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES_AT_ANY_EXPANSION", 1_000_000)
    assert read(REPEATS[kind](50)).reviews.height
    with pytest.raises(InputError, match="limit of 200 times its size"):
        read(REPEATS[kind](300))


def test_a_large_file_has_a_lower_limit_on_expansion(monkeypatch):
    packed = gzip.compress((HEADER + "".join(f"2025-01-01,5,{n} {'a' * 500}\n" for n in range(500))).encode())
    assert read(packed).reviews.height == 500
    monkeypatch.setattr(limits, "LARGE_BYTES", 100_000)
    with pytest.raises(InputError, match="limit of 50 times its size"):
        read(packed)


TINY_ROWS = {
    "csv": lambda count: HEADER + ROW * count,
    "utf-16": lambda count: (HEADER + ROW * count).encode("utf-16"),
    "padded gzip": lambda count: gzip.compress((HEADER + ROW.replace("fine", "fine" * 99) * count).encode()),
    "json lines": lambda count: LINE * count,
    "json": lambda count: [RECORD] * count,
    "json pages": lambda count: [[RECORD] * 10] * (count // 10),
    "json end to end": lambda count: LINE.strip() * count,
    "parquet": lambda count: parquet(count, {}),
    "xlsx": lambda count: with_shared_text(count, "fine"),
}


@pytest.mark.parametrize("kind", TINY_ROWS)
def test_tiny_rows_are_limited(kind, lower):
    lower("ROWS", 1_000)
    assert read(TINY_ROWS[kind](990)).reviews.height == 990
    for each in (read, read_sheet) if kind != "json pages" else (read,):
        with pytest.raises(InputError, match="more rows than the limit of 1,000 for a file of its size; split it"):
            each(TINY_ROWS[kind](1_010))


def test_a_file_of_full_reviews_may_have_more_rows_up_to_one_limit(lower, monkeypatch):
    lower("ROWS", 10)
    full = HEADER + ROW.replace("fine", "fine " * 30) * 100
    assert read(full).reviews.height == 100
    monkeypatch.setattr(limits, "MAX_ROWS", 99)
    with pytest.raises(InputError, match="more rows than the limit of 99; split it"):
        read(full)


@pytest.mark.parametrize("start", [HEADER + ROW, LINE * 2], ids=["csv", "json lines"])
@pytest.mark.parametrize("blank", ["\n", "\r\n", "\r", " \n"])
def test_blank_lines_are_limited_and_are_not_rows(start, blank, reader, lower):
    lower("ROWS", 10)
    lower("LINES", 1_000)
    assert reader(start + blank * 990)
    with pytest.raises(InputError, match=r"more lines than the limit of 1,000 .* remove its blank lines"):
        reader(start + blank * 1_010)


def test_plain_text_has_the_same_limit_on_lines(lower):
    lower("LINES", 1_000)
    assert sheets.read_text(save("é\n".encode("utf-16"))) == "é\n"
    with pytest.raises(InputError, match="more lines than the limit"):
        sheets.read_text(save("\n" * 1_010))


def test_rows_after_blank_ones_keep_their_numbers():
    assert read(HEADER + ROW * 2 + "\n,,\n" + "soon,5,a\n").rejects.select("line", "row").rows() == [(6, 6)]
    rows = [list(RECORD), *[list(RECORD.values())] * 2, [], [], ["soon", 5]]
    assert read(workbook(reviews=rows)).rejects.select("line", "row").rows() == [(6, 6)]


EMPTY_CELLS = {
    "separators": lambda: HEADER + ROW + ",,,,,,,,,,\n" * 600,
    "short rows": lambda: HEADER.strip() + "," * 100 + "\n" + ROW * 60,
    "json": lambda: [RECORD | {f"key{n}": 1} for n in range(100)],
    "parquet": lambda: parquet(1_000, {f"key{n}": pa.nulls(1_000) for n in range(10)}),
    "parquet list": lambda: parquet(1, {"numbers": [[0] * 10_000]}),
    "xlsx": lambda: workbook(**{name: [[*[None] * 50, "a"]] * 50 for name in "abc"}),
}


@pytest.mark.parametrize("kind", EMPTY_CELLS)
def test_cells_are_limited_even_when_empty(kind, lower):
    lower("CELLS", 5_000)
    with pytest.raises(InputError, match="more cells than the limit"):
        read(EMPTY_CELLS[kind]())


def test_a_far_away_cell_is_refused_even_without_a_cell_reference(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SHEET_CELLS", 1_000)
    with pytest.raises(InputError, match="column Z and row 100,"):
        read(xlsx(f'<row><c><v>1</v></c></row><row r="100">{"<c/>" * 25}<c><v>1</v></c></row>'))


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("count", [20_000, 5_000_000])
@pytest.mark.parametrize("form", ["{header}{wide}\n{row}", "{header}\n{row}{wide}\n{row}", "{header}\n{row}{wide}"])
def test_a_wide_row_is_past_the_column_limit_wherever_it_is(form, count, separator):
    content = form.format(header=HEADER.strip(), row=ROW, wide="," * count).replace(",", separator)
    with pytest.raises(InputError, match="more columns than the limit"):
        read(content)


def test_a_row_as_wide_as_a_spreadsheet_is_read():
    assert read(HEADER + ROW.strip() + "," * (limits.MAX_COLUMNS_WITH_BLANKS - 3)).reviews.height == 1


def test_a_huge_cell_is_refused_by_the_length_of_its_line(reader):
    with pytest.raises(InputError, match="line 3 that is over the length limit of 4 MiB"):
        reader(f'{HEADER}{ROW}2025-01-01,5,"{"a," * 2_500_000}"\n')


def test_quotes_that_each_run_to_the_end_are_not_read_over_and_over(monkeypatch):
    monkeypatch.setattr(delimited, "_MAX_REREAD_BYTES", 1_000)
    with pytest.raises(InputError, match="too many quotes that are never closed"):
        read(HEADER + 'a","b\n' * 100)


@pytest.mark.parametrize("lines", [1, 2])
@pytest.mark.parametrize(("value", "limit", "counted"), [(0, "VALUES", "values"), ({}, "JSON_OBJECTS", "JSON objects")])
def test_tiny_json_values_are_limited(value, limit, counted, lines, reader, lower):
    lower(limit, 1_000)
    assert reader((json.dumps(RECORD | {"extra": [value] * 400}) + "\n") * lines)
    with pytest.raises(InputError, match=f"more {counted} .*than the limit of 1,000"):
        reader((json.dumps(RECORD | {"extra": [value] * 1_100}) + "\n") * lines)


def test_reviews_inside_reviews_are_searched_without_repeating_the_work():
    nested = RECORD
    for _ in range(30):
        nested = RECORD | {"inside": [nested]}
    assert read(nested).reviews.height == 1


def test_a_long_value_in_a_wrapper_is_not_copied_to_every_review():
    assert read({"app_name": "Example", "reviews": [RECORD] * 2}).reviews["app_name"].count() == 2
    assert read({"app_name": LONG, "reviews": [RECORD] * 2}).reviews["app_name"].count() == 0


def test_a_long_key_is_not_copied_to_every_name_below_it():
    (table,) = open_tables(save([RECORD | {LONG: {"a": 1, "b": 2}}]), None, header_likeness({}))
    assert len(table.header) == 4
    assert max(map(len, table.header)) < 1_000


def test_other_tables_count_the_values_of_every_row(lower, monkeypatch):
    lower("VALUES", 1_000)
    with pytest.raises(InputError, match="more values than the limit of 1,000"):
        read_sheet(HEADER + ROW * 400)
    monkeypatch.setattr(limits, "MAX_BYTES_AT_ANY_EXPANSION", 1_000_000)
    with pytest.raises(InputError, match="limit of 200 times"):
        sheets.read_rows(save({"as_of": LONG}), lambda header: (False, 0), lambda value: iter([value] * 300))
