import csv
import json
from pathlib import Path

import duckdb
import polars as pl
import pytest

import hindcast as api
from tests.builders import load, reviews

FORMULA = '=HYPERLINK("x") and my claim'
REVIEWS = [
    (120, 200, 2, "They denied my claim after a month."),
    (60, 220, 4, "Twice I sent the invoice, and asked about my invoices."),
    (200, 240, 5, "Excellent, thanks!"),
    (39, 10, 1, "They lost my claim."),
    (1, 0, 1, FORMULA),
]


@pytest.fixture(autouse=True)
def _insurer(store):
    load(store, reviews(*REVIEWS))


def listing(hindcast, *flags):
    finished = hindcast("themes", "--json", *flags)
    assert finished.status == 0, finished.err
    return json.loads(finished.out)


def test_each_theme_has_its_count_rating_words_and_quotes(hindcast):
    commonest = listing(hindcast)["themes"][0]
    assert (commonest["name"], commonest["reviews"], commonest["mean_rating"]) == ("claim", 160, 1.75)
    assert commonest["words"] == {"claim": 160}
    assert len({quote["text"] for quote in commonest["quotes"]}) == 3
    assert "160 reviews (38%), rating 1.8" in hindcast("themes").out


def test_a_preview_saves_nothing_and_its_lines_make_the_same_edit(hindcast, home):
    before = listing(hindcast)
    preview = listing(hindcast, "--merge", "paper work=claim,invoices", "--add", "delay=a month,twice")
    assert {theme["name"]: theme["reviews"] for theme in preview["themes"]} == {"paper work": 220, "delay": 180}
    assert preview["removed"] == ["claim", "invoices"]
    assert listing(hindcast) == before

    (home.root / "hindcast.toml").write_text(preview["settings"])
    saved = listing(hindcast)["themes"]
    assert [theme for theme in saved if theme["source"] == "configured"] == preview["themes"]
    assert listing(hindcast, "--drop", "paper work")["removed"] == ["paper work"]


def test_an_unknown_theme_is_named_with_the_known_ones(hindcast):
    finished = hindcast("themes", "--drop", "clam")
    assert finished.status != 0
    assert "There is no theme 'clam'; give one of claim" in finished.err


def test_the_table_is_the_same_in_parquet_and_python_and_duckdb_can_count_it(hindcast):
    assert hindcast("export", "labelled.parquet").status == 0
    table = pl.read_parquet("labelled.parquet")
    assert table.equals(api.labelled_reviews())
    assert (table.height, table["persona"].null_count()) == (420, 0)
    assert table["tone_claim"].is_not_null().sum() == 160
    query = "SELECT count(*), avg(rating) FROM 'labelled.parquet', unnest(themes) AS t(theme) WHERE theme = 'claim'"
    assert duckdb.sql(query).fetchall() == [(160, 1.75)]


def test_a_review_is_no_formula_in_the_csv(hindcast):
    assert hindcast("export", "labelled.csv").status == 0
    with Path("labelled.csv").open(encoding="utf-8-sig") as file:
        newest = list(csv.DictReader(file))[-1]
    assert newest["text"] == f"'{FORMULA}"
    assert "claim" in newest["themes"].split("|")


def test_the_table_never_goes_on_the_site_or_over_a_file(hindcast, home):
    published, mine = home.site / "accuracy" / "labelled.csv", Path("mine.csv")
    mine.write_text("mine")
    assert "would be published" in hindcast("export", published).err
    assert "already exists" in hindcast("export", mine).err
    assert (published.exists(), mine.read_text()) == (False, "mine")


def test_erasing_a_review_names_a_narrowed_audiences_table(hindcast, home, store):
    load(store, reviews(*((*group, "ios") for group in REVIEWS)), "shop")
    (home.root / "hindcast.toml").write_text('[audiences.shop-ios]\napp = "shop"\nplatform = "ios"')
    assert hindcast("export", "narrow.csv", "--audience", "shop-ios").status == 0
    erased = hindcast("erase", "419", "--audience", "shop")
    assert "narrow.csv" in erased.out + erased.err
