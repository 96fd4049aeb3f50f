"""`hindcast verify`, which works out every stored and published figure again."""

import io
import json

import polars as pl
import pytest

from pipelines.scoring.archive import write_run
from pipelines.scoring.run import Run
from pipelines.store.files import as_parquet
from tests.builders import app_reviews, load
from tests.publishing.reading import files, published, small_run, store_run


@pytest.mark.slow
def test_an_untouched_site_verifies_on_any_later_day(hindcast, home, store):
    assert "has no site to verify" in hindcast("verify").last_words
    load(store, app_reviews())
    store_run(store), store_run(store, age=90)
    published(home)
    done = hindcast("verify")
    assert (done.status, f"2 stored runs and {len(files(home))} published files" in done.out) == (0, True)


def test_a_change_to_any_file_is_found_and_publishing_afresh_mends_it(hindcast, home, store):
    small_run(store)
    published(home)
    for name, content in files(home).items():
        path = home.site / "accuracy" / name
        if name.endswith(".parquet"):
            path.write_bytes(as_parquet(pl.read_parquet(io.BytesIO(content)).with_columns(n=pl.col("n") + 1)))
        else:
            path.write_bytes(content.replace(b"0", b"9", 1))
    (home.site / "accuracy/badge.svg").unlink()
    (home.site / "accuracy/extra.html").write_text("0.999")
    done = hindcast("verify", "--json")
    found = {each["file"].partition("/accuracy/")[2] for each in done.documents[0]["differences"]}
    assert (done.status, found) == (1, {*files(home), "badge.svg"})
    assert hindcast("publish", "--afresh").status == hindcast("verify").status == 0


def test_an_edited_headline_is_reported_with_its_place(hindcast, home, store):
    small_run(store)
    report = published(home)
    report["headline"]["ndam"]["audience"] += 1e-6
    home.report.write_text(json.dumps(report))
    done = hindcast("verify")
    assert (done.status, "report.json, headline.ndam.audience" in done.out) == (1, True)
    assert "publish --afresh" in done.last_words


@pytest.mark.parametrize(
    ("keys", "value", "where"),
    [
        (("summary", "ndam", "audience"), 0.99, "summary.ndam.audience"),
        (("summary", "versus", "recent_prior", "verdict"), "beats", "summary.versus.recent_prior.verdict"),
        (("holdout", "test_reviews"), 4000, "holdout.test_reviews"),
        (("questions", 0, "training_counts", "last_window"), [40, 0, 0, 0, 0], "summary.ndam.recent_prior"),
        (("questions", 0, "ceiling"), 0.5, "questions[0].ceiling"),
        (("questions", 0, "answers", "audience"), [0.75, 0, 0, 0, 0.25], "summary.ndam.audience"),
        (("questions", 0, "answers", "audience"), [0.5, 0.5], "questions"),
    ],
)
@pytest.mark.slow
def test_a_stored_figure_that_does_not_follow_from_its_counts_fails(hindcast, home, store, keys, value, where):
    part = run = small_run(store).model_dump()
    published(home)
    for key in keys[:-1]:
        part = part[key]
    part[keys[-1]] = value
    write_run(store.for_audience("app"), Run.model_validate(run))  # With a checksum that fits.
    done = hindcast("verify", "--json")
    assert (done.status, [each["where"] for each in done.documents[0]["differences"]]) == (1, [where])


def test_a_site_that_is_only_behind_says_so(hindcast, home, store):
    published(home)
    small_run(store)
    done = hindcast("verify")
    assert (done.status, "have changed since the site was drawn" in done.last_words) == (1, True)
