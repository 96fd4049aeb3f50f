import csv
import io
import json
import re
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from pipelines.cli.display.terminal import emit_json
from pipelines.config.settings import Settings
from pipelines.method.text.escaping import column_without_controls, csv_cell, json_without_controls, without_controls
from pipelines.publishing.site import write_experiment_page
from tests.builders import app_reviews, load, save
from tests.publishing.reading import files, published, store_run

HOSTILE = "\x1b[2J\x9b\u202e\u2067"
HONEST = "שלום\u200f می\u200cخواهم 👩\u200d👩\u200d👧\tb\nc"
UNSAFE = re.compile(r"(?i)[\x1b\x9b\u202e\u2067]|\\u(001b|009b|202e|2067)|_x001b_")


def hostile_reviews():
    return app_reviews(800).with_columns(
        text=pl.col("text") + f" {HOSTILE} {HONEST}", platform=pl.col("platform").replace("ios", f"i{HOSTILE}os")
    )


def test_control_characters_are_removed_and_ordinary_text_is_unchanged():
    text = f"a{HOSTILE}\x0c{HONEST} \\u001b"
    cleaned = f"a[2J {HONEST} \\u001b"
    assert without_controls(text) == cleaned
    assert pl.select(column_without_controls(pl.lit(text))).item() == cleaned
    for ascii_only in (True, False):
        assert json.loads(json_without_controls(json.dumps({text: text}, ensure_ascii=ascii_only))) == {
            cleaned: cleaned
        }
    assert csv_cell("\u202e=1+1") == "'=1+1"


def test_printed_json_keeps_its_values_but_has_no_raw_control(capsys):
    emit_json(json.dumps(HOSTILE + HONEST, ensure_ascii=False))
    printed = capsys.readouterr().out
    assert (json.loads(printed), without_controls(printed)) == (HOSTILE + HONEST, printed)


def test_no_published_file_has_a_control(home, store):
    load(store, hostile_reviews())
    run = store_run(store)
    assert "\u202e" in "".join(question.id for question in run.questions)
    published(home, report={"quote_reviews": True})
    site = files(home) | {"experiment.html": write_experiment_page(home, run, Settings()).read_bytes()}
    for name, content in site.items():
        text = pl.read_parquet(io.BytesIO(content)).write_json() if name.endswith(".parquet") else content.decode()
        assert not UNSAFE.search(text), name
    assert " ".join(HONEST.split()) in site["audiences/app/index.html"].decode()


@pytest.mark.slow
def test_a_pack_and_a_labelling_sheet_have_no_control_and_the_pack_can_be_answered(hindcast, store):
    load(store, hostile_reviews())
    hindcast("exchange", "export", "--out", "pack")
    hindcast("audit", "labels", "sample", "--raters", "a", "--items", 5, "--tones", 5, "--out", "sheets")
    cells = str([list(sheet.values) for sheet in openpyxl.load_workbook("sheets/a.xlsx")]).replace("\\x", "\\u00")
    texts = [path.read_text() for path in (*Path("pack").iterdir(), Path("sheets/guidelines.html"))]
    assert not any(map(UNSAFE.search, (cells, *texts)))
    assert pl.read_ndjson("pack/reviews.jsonl")["text"][-1].endswith(HONEST)

    rows = list(csv.DictReader(io.StringIO(Path("pack/answers.csv").read_text(encoding="utf-8-sig"))))
    counted = [row | {"count": 1, "share": None} for row in rows]
    (run,) = hindcast("exchange", "score", save(counted), "--name", "x", "--json").documents
    assert run["summary"]["coverage"]["audience"] == 1
