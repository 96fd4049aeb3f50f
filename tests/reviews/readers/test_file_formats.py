"""However a file was saved, it reads as the clean one does, or is refused with its cause."""

import codecs
import csv
import datetime as dt
import gzip
import io
import json
import zipfile

import duckdb
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.errors import InputError
from tests.builders import delivered, read, save, workbook

CLEAN = (
    "review_id,created_at,rating,title,text,platform\n"
    '7,2025-05-26T08:30:00Z,4,Café,"Two\nlines, ""quoted""",ios\n'
    "8,2025-05-27T23:59:59Z,1,,,android\n"
    "9,2025-05-28T00:00:00Z,5,Fine,It’s £5,ios\n"
)
HEADER, *ROWS = csv.reader(io.StringIO(CLEAN))
RECORDS = [dict(zip(HEADER, row, strict=True)) | {"rating": int(row[2])} for row in ROWS]
TYPED = [[int(row[0]), dt.datetime.fromisoformat(row[1][:-1]), int(row[2]), *row[3:]] for row in ROWS]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def test_a_clean_file_gives_typed_reviews():
    first, second, _ = read(CLEAN).reviews.iter_rows(named=True)
    assert (first["review_id"], first["rating"], first["text"]) == ("7", 4, 'Two\nlines, "quoted"')
    assert first["created_at"].isoformat() == "2025-05-26T08:30:00"
    assert (second["title"], second["text"], second["country"]) == (None, None, None)
    assert read(CLEAN).notes == []


WAYS_OF_SAVING = {
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")},
    "big-endian mark": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "two marks": "\ufeff\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank rows": "\n" + CLEAN.replace("8,2025", ",,,,,\n  \n8,2025") + ",,,,,\n\n",
    **{f"separator {mark!r}": written([HEADER, *ROWS], delimiter=mark) for mark in ";\t|"},
    "declared separator": "sep=~\n" + written([HEADER, *ROWS], delimiter="~"),
    "all quoted": written([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "spaces after separators": written([HEADER, *ROWS], delimiter="|").replace("|", ", "),
    "backslash escapes": CLEAN.replace('""quoted""', r"\"quoted\""),
    "title rows": 'Reviews; all of them\n"Date","2025-06-01"\n\n' + CLEAN,
    "bracketed title": "[Export]\n" + CLEAN,
    "wrapped heading": CLEAN.replace("review_id", '"Review\nID"'),
    "index column": written([["", *HEADER], *([n, *row] for n, row in enumerate(ROWS))]),
    "named index column": written([["Unnamed: 0", *HEADER], *([n, *row] for n, row in enumerate(ROWS))]),
    "row names": written([HEADER, *([n, *row] for n, row in enumerate(ROWS, 1))]),
    "closing separators": written([HEADER, *([*row, ""] for row in ROWS)]),
    "columns reversed": written(row[::-1] for row in [HEADER, *ROWS]),
    "header repeated": CLEAN.replace("8,2025", "\ufeff" + ",".join(HEADER) + "\n8,2025"),
    "header as words": CLEAN.replace("review_id,created_at", " Review ID ,Created_At"),
    "spaces and case": CLEAN.replace(",4,", ", 4.0 ,").replace("ios", " iOS"),
    "stores' names": CLEAN.replace("ios", "App Store").replace("android", "Google Play"),
    "ids as floats": CLEAN.replace("\n7,", "\n7.0,").replace("\n8,", '\n="8",'),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    **{
        f"{mark} for nothing": CLEAN.replace(",,,", f",{mark},{mark},")
        .replace(",platform", ",platform,x")
        .replace("ios\n", f"ios,{mark}\n")
        .replace("android\n", f"android,{mark}\n")
        for mark in ("NA", "NULL", "\\N", "nan")
    },
    "gzip": gzip.compress(CLEAN.encode()),
    "json": json.dumps(RECORDS, indent=1),
    "json in UTF-16": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "json wrapped": json.dumps({"date": "2025-06-01", "rating": 3.3, "pages": [{"n": 1}], "reviews": RECORDS}),
    "json pages": json.dumps([{"data": RECORDS[:1]}, {"data": []}, {"data": RECORDS[1:]}]),
    "json pages end to end": "".join(json.dumps({"data": part}, indent=1) for part in (RECORDS[:1], RECORDS[1:])),
    "json by id": json.dumps({record["review_id"]: record for record in RECORDS}),
    "json with a token": json.dumps([RECORDS, "next"]),
    "json rows": json.dumps([HEADER, *ROWS]),
    "json columns": json.dumps(pl.DataFrame(RECORDS).to_dict(as_series=False)),
    **{f"pandas {way}": pl.DataFrame(RECORDS).to_pandas().to_json(orient=way) for way in ("columns", "index", "split")},
    **{
        f"pandas {way} by id": pl.DataFrame(RECORDS).to_pandas().set_axis(["a7", "a8", "a9"]).to_json(orient=way)
        for way in ("columns", "index")
    },
    "json lines": LINES,
    "json lines of pages": f"{json.dumps({'data': RECORDS[:2]})}\n{{}}\n{json.dumps({'data': RECORDS[2:]})}",
    "json lines gzipped": gzip.compress(LINES.replace("\n", "\r\n\r\n").encode()),
    "xlsx": workbook(reviews=[HEADER, *TYPED]),
    "xlsx as text": workbook(reviews=[HEADER, *ROWS]),
    "xlsx off the corner": workbook(reviews=[[], [None, "Reviews"], *([None, *row] for row in [HEADER, *TYPED])]),
    "xlsx among notes": workbook(notes=[["Read me"], ["Later"]], reviews=[HEADER, *TYPED], blank=[]),
    "xlsx gzipped": gzip.compress(workbook(reviews=[HEADER, *TYPED])),
}


@pytest.mark.parametrize("name", WAYS_OF_SAVING)
def test_every_ordinary_way_of_saving_reads_the_same(name):
    export = read(WAYS_OF_SAVING[name])
    assert export.reviews.rows() == read(CLEAN).reviews.rows()
    assert export.rejects.is_empty()


@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_typed_parquet_reads_the_same(unit):
    clean, saved = read(CLEAN).reviews, io.BytesIO()
    clean.with_columns(
        pl.col("created_at").dt.cast_time_unit(unit).dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Seoul"),
        pl.col("review_id", "rating").cast(pl.Float64),
        pl.col("platform").cast(pl.Categorical),
        country=None,
    ).write_parquet(saved)
    assert read(saved.getvalue()).reviews.equals(clean)


@given(
    st.lists(st.text("ab \"',;\t|\n\\é日", min_size=1).map(lambda text: f"x{text}x"), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_text_survives_any_dialect(texts, separator, quoting):
    rows = [["text", "created_at", "rating"], *([text, "2025-01-01", 5] for text in texts)]
    assert read(written(rows, delimiter=separator, quoting=quoting)).reviews["text"].to_list() == texts


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "it’s fine"),
        ("cp1252", "Não funciona, péssima aplicação e não há solução"),
        ("cp1250", "Aplikacja nie działa, ciągle się wyłącza i nie można się zalogować"),
        ("cp1251", "Приложение не работает после обновления"),
        ("cp1253", "Η εφαρμογή δεν λειτουργεί μετά την ενημέρωση"),
        ("cp932", "アップデート後に起動しません"),
        ("cp949", "업데이트 후 실행이 안돼요"),
    ],
)
def test_a_code_page_is_detected_and_named(encoding, text):
    export = read(f"created_at;rating;text\n2025-01-01;5;{text}".encode(encoding))
    assert export.reviews["text"].to_list() == [text]
    assert f"read as {encoding}; --encoding" in export.notes[0]


def test_the_encoding_flag_overrides_a_guess_but_not_a_proven_encoding():
    file = "created_at,rating,text\n2025-01-01,5,labai ačiū už programėlę".encode("cp1257")
    assert read(file, encoding="cp1257").reviews["text"][0] == "labai ačiū už programėlę"
    assert read(file, encoding="cp1252").reviews["text"][0] == "labai aèiû uþ programëlæ"
    assert read(CLEAN, encoding="cp1257").reviews["title"][0] == "Café"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("title", ["", "BMW reviews\n"])
def test_the_only_accent_may_come_late(encoding, title):
    rows = "2025-01-01,5,It works well and I use it every day\n" * 8_000
    export = read(f"{title}created_at,rating,text\n{rows}2025-01-01,5,Café is nice\n".encode(encoding))
    assert export.reviews["text"][-1] == "Café is nice"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Отличное приложение помогает уснуть"),
        ("cp932", "とても良いアプリです。毎晩使っています"),
        ("cp949", "정말 좋은 앱입니다"),
    ],
)
def test_a_few_reviews_in_another_script_show_the_code_page(encoding, text):
    rows = ("2025-01-01,5,It works well and I use it every day\n" * 19 + f"2025-01-01,5,{text}\n") * 30
    assert read(f"created_at,rating,text\n{rows}".encode(encoding)).reviews["text"][-1] == text


def test_utf16_can_be_named_for_a_file_without_a_byte_order_mark_but_not_for_other_files():
    file = "created_at,rating,text\n" + "2025-01-01,5,Café is nice\n" * 5
    assert read(file.encode("utf-16-le"), encoding="utf-16").reviews["text"][0] == "Café is nice"
    with pytest.raises(InputError, match="is not in the encoding utf-16"):
        read(file.encode("cp1252"), encoding="utf-16")


def test_damaged_utf8_is_not_taken_for_a_code_page():
    file = b"created_at,rating,text\n2025-01-01,5,cut \xf0\x9f\n" + "2025-01-01,5,très bien 👍\n".encode() * 5
    with pytest.raises(InputError, match="pass --encoding utf-8"):
        read(file)
    export = read(file, encoding="utf-8")
    assert export.reviews["text"].to_list() == ["très bien 👍"] * 5
    assert export.rejects["line"].to_list() == [2]


def test_a_few_bad_bytes_reject_only_their_row():
    export = read(
        b"created_at,rating,text\n" + "2025-01-01,5,très bien 👍\n".encode() * 5 + b"2025-01-01,5,cut \xf0\x9f"
    )
    assert export.reviews["text"].unique().to_list() == ["très bien 👍"]
    assert export.rejects.select("line", "text").rows() == [(7, "cut \ufffd")]


def test_half_an_emoji_in_json_does_not_crash():
    assert read('[{"created_at": "2025-01-01", "rating": 5, "text": "cut \\ud83d"}]').reviews["text"][0] == "cut \ufffd"


def test_text_garbled_by_an_earlier_saving_is_pointed_out():
    assert "garbled" in read("created_at,rating,text\n" + "2025-01-01T00:00Z,5,itâ€™s fine\n" * 3).notes[0]


def zipped():
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("reviews.csv", CLEAN)
    return saved.getvalue()


REFUSALS = [
    ("", "is empty"),
    ("created_at,rating\n", "no reviews"),
    ("[]", "no reviews"),
    ("created_at,rating,rating\n2025-01-01,5,4", "more than one rating"),
    ("2025-01-01,5,fine\n2025-01-02,4,good", "no header"),
    ("created_at rating text\n2025-01-01 5 Fine, so far, thanks", "unusual separator"),
    ("created_at,rating,text\nfine,5,2025-01-01", "created_at is not a valid date.*line 2.*--map created_at"),
    ('created_at,rating,text\n2025-01-01,5,a\n2025-01-01,5,"cut sh', "never closed.*line 3.*cut short"),
    (json.dumps(RECORDS, indent=1)[:-40], "JSON that is cut short"),
    (json.dumps(RECORDS)[:-1] + ",]", "not valid JSON at line 1"),
    (gzip.compress(CLEAN.encode())[:-20], "incomplete gzip"),
    (workbook(reviews=[HEADER, *ROWS])[:-200], "damaged"),
    (WAYS_OF_SAVING["xlsx"][:900] + WAYS_OF_SAVING["xlsx"][923:], "damaged, incomplete"),
    ("created_at,rating,author,text\n2025-01-01,5,a,b\ncreated_at,rating,text,author\n", "second header on line 3"),
    (workbook(blank=[]), "empty workbook"),
    (b"\xd0\xcf\x11\xe0 locked", "password"),
    (b"PAR1 cut short", "damaged"),
    (zipped(), "unzip it"),
    ("<!DOCTYPE html><p>Sign in", "web page"),
    (bytes(range(256)) * 9, "not text"),
]


@pytest.mark.parametrize(("content", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_an_unusable_file_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    "texts",
    [
        ['a 5" phone', "fine", "ok"],
        ['a 5" phone', "fine", 'a 7" one'],
        ['"Great" app', "fine", "ok"],
        ['"never closed', "fine", "ok"],
        ['"opens here', "fine", 'closes here"'],
    ],
)
@pytest.mark.parametrize("separator", ",\t")
def test_a_stray_quote_is_text_and_swallows_no_rows(texts, separator):
    rows = "created_at,rating,text\n" + "".join(f"2025-01-01,5,{text}\n" for text in texts)
    assert read(rows.replace(",", separator)).reviews["text"].to_list() == texts


def test_a_reject_gives_its_line_in_the_file_and_its_row_in_a_spreadsheet():
    export = read("Title\n" + CLEAN + "10,soon,5,,words,ios\n11,2025-05-28,5,Somebody,Else,Here,ios\n12,2025-05-28,5")
    assert export.reviews.height == 4
    assert export.rejects.select("line", "row", "text").rows() == [(7, 6, "words"), (8, 7, None)]
    assert "out of step" in export.rejects["reason"][1]


def test_a_row_that_is_out_of_step_leaves_no_name_anywhere():
    rows = ["r1,a@example.com,2025-01-01,5,words,Somebody"] * 40
    export = read(
        "\n".join(["id,email,date,stars,text,author", *rows, "r2,b,2025-01-01,5,Somebody", "Somebody,x,y,z,,", ""])
    )
    assert export.rejects["line"].to_list() == [42, 43]
    assert "Somebody" not in repr(export.reviews.rows() + export.rejects.rows())


def test_a_last_row_that_is_cut_short_is_rejected():
    assert read(CLEAN + "10,2025-05-28,5,Half a ti").rejects["reason"].to_list() == [
        "the file ends in the middle of it"
    ]


def test_rejects_give_their_position_in_every_format():
    bad = {"created_at": "2025-05-28", "rating": None}
    assert read([*RECORDS, bad, "words"]).rejects.select("line", "row").rows() == [(None, 4), (None, 5)]
    assert read(f"{LINES}\n{{cut\n{json.dumps(bad)}\n").rejects["line"].to_list() == [5, 6]
    assert read(workbook(reviews=[[], [], HEADER, *TYPED, ["Total", None, 10]])).rejects["line"].to_list() == [7]


def test_a_placeholder_is_null_as_an_id_or_platform_but_kept_as_text():
    export = read("review_id,created_at,rating,text,platform\nN/A,2025-01-01,5,None,null\n")
    assert export.reviews.select("review_id", "text", "platform").row(0) == (None, "None", None)


def test_ids_that_a_spreadsheet_rounded_do_not_merge_reviews():
    export = read("review_id,created_at,rating,text\n" + "1.23457E+10,2025-01-01T00:00Z,5,a\n" * 2)
    assert export.reviews["review_id"].to_list() == [None, None]
    assert "rounded 2 ids" in export.notes[0]
    assert read([{"id": 2**63 + 1, "date": "2025-01-01", "stars": 5}]).reviews["review_id"][0] == str(2**63 + 1)


def test_parquet_with_uuids_loads_and_other_odd_types_are_explained(tmp_path):
    def parquet(columns):
        duckdb.sql(f"COPY (SELECT {columns}, 5 AS rating FROM range(3)) TO 'odd.parquet'")
        return (tmp_path / "odd.parquet").read_bytes()

    assert read(parquet("uuid() AS review_id, DATE '2025-01-01' AS created_at")).reviews["review_id"].n_unique() == 3
    for odd in ("[1, 2] AS text", "'\\xFF'::BLOB AS text"):
        with pytest.raises(InputError, match="its text column"):
            read(parquet(f"{odd}, DATE '2025-01-01' AS created_at"))
    nested = read(parquet("{'en': 'it is number ' || range} AS text, DATE '2025-01-01' AS created_at"))
    assert nested.reviews["text"].to_list() == [f"it is number {n}" for n in range(3)]


def test_every_sheet_of_reviews_is_read():
    path = save(
        workbook(ios=[HEADER, ROWS[0]], totals=[["Date", "Rating"], ["2025-05-26", 4.5]], play=[HEADER, ROWS[1]]),
        "a.xlsx",
    )
    delivery = delivered(path)
    assert [export.source.split("/")[-1] for export in delivery.exports] == ["a.xlsx [ios]", "a.xlsx [play]"]
    assert delivery.notes == ["No reviews were read from a.xlsx [totals]."]


def test_a_folder_gives_its_data_and_names_what_it_passed_over(tmp_path):
    files = {"a.CSV": CLEAN, "deep/b.jsonl.gz": gzip.compress(LINES.encode()), "c.txt": CLEAN.encode("utf-16")}
    files |= {"quiet.csv": ",".join(HEADER), "README.txt": "Our exports.", "chart.png": b"\x89PNG"}
    for name, content in (files | {"~$a.xlsx": "lock", ".git/x.json": "{", "home/store/store.json": "{"}).items():
        save(content, f"folder/{name}")
    (tmp_path / "folder/deep/loop").symlink_to(tmp_path / "folder")
    delivery = delivered(tmp_path / "folder")
    assert [export.reviews.height for export in delivery.exports] == [3, 3, 3]
    assert delivery.notes == ["No reviews were read from README.txt, quiet.csv, chart.png."]
