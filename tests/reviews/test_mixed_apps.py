"""Files that name no app are pooled only when they are clearly of the same app."""

import polars as pl
import pytest

from pipelines.errors import InputError
from pipelines.reviews.ingestion.mixed_apps import refuse_mixed_apps
from tests.builders import app_reviews, delivered, load, save

FERN, MOSS = app_reviews(1500), app_reviews(1000)
IS_IOS = pl.col("platform") == "ios"
BARE = ("created_at", "rating")

ONE_APP = {
    "months": {f"{month}": rows for (month,), rows in FERN.group_by(pl.col("created_at").str.head(7))},
    "stores": {"a": FERN.filter(IS_IOS), "b": FERN.filter(~IS_IOS)},
    **{
        f"stores named {ios}": {
            ios: FERN.filter(IS_IOS).drop("platform"),
            android: FERN.filter(~IS_IOS).drop("platform"),
        }
        for ios, android in [
            ("app_store", "google-play"),
            ("fern_appstore", "fern_googleplay"),
            ("FernIOS", "FernAndroid"),
            ("iOS/reviews", "Android/reviews"),
        ]
    },
    "overlapping exports": {"a": FERN.head(900), "b": FERN.tail(900).drop("review_id")},
    "two samples": {"a": FERN.sample(600, seed=1), "b": FERN.sample(600, seed=2)},
    "bare ratings": {"a": FERN.select(BARE).head(900), "b": FERN.select(BARE).tail(900)},
    "late reviews": {"a": FERN.head(900)[1::2], "b": FERN.tail(600).vstack(FERN[2:900:100])},
    "a missing period": {"a": FERN.head(500).vstack(FERN.tail(500)), "b": FERN[500:1000]},
}
TWO_APPS = {
    "same dates": {"a": FERN, "b": MOSS},
    "a short one": {"a": FERN, "b": MOSS.tail(40)},
    "a quiet one": {"a": FERN, "b": MOSS[::40]},
    "one that has gone quiet": {"a": app_reviews(6000).tail(3000), "b": MOSS.head(450).vstack(MOSS.tail(500)[::10])},
    "partly the same dates": {"a": FERN.head(900), "b": MOSS.tail(550)},
    "no platform in one": {"a": FERN, "b": MOSS.drop("platform")},
    "bare ratings": {"a": FERN.select(BARE), "b": MOSS.select(BARE)},
    "days and row numbers": {
        name: rows.drop("review_id").with_row_index("id", 1).with_columns(pl.col("created_at").str.head(10))
        for name, rows in (("a", FERN), ("b", MOSS))
    },
    "one names its app": {"a": FERN.with_columns(app=pl.lit("fern")), "b": MOSS},
}


def check(store, files):
    paths = [save(rows.write_csv(), f"{name}.csv") for name, rows in files.items()]
    refuse_mixed_apps(delivered(*paths), store.for_audience("app"))


@pytest.mark.parametrize("kind", ONE_APP)
def test_one_apps_files_are_pooled(store, kind):
    assert check(store, ONE_APP[kind]) is None


@pytest.mark.parametrize("kind", TWO_APPS)
@pytest.mark.slow
def test_two_apps_files_are_refused_together_and_in_turn(store, kind):
    first, second = TWO_APPS[kind].values()
    with pytest.raises(InputError, match=r"a\.csv and .*b\.csv both have reviews from"):
        check(store, TWO_APPS[kind])
    load(store, first)
    check(store, {"again": first})
    with pytest.raises(InputError, match="it and the audience app both have reviews"):
        check(store, {"b": second})


def test_files_in_two_stores_are_refused_where_each_is_named_after_its_own_app(store):
    def about(name, rows):
        return rows.with_columns(
            text=pl.when(pl.col("rating") == 1).then(pl.lit(f"{name} is broken")).otherwise("text")
        )

    ios, android = FERN.filter(IS_IOS), MOSS.filter(~IS_IOS)
    check(store, {"fern-iphone": about("Fern on iPhone", ios), "fern-android": about("Fern on Android", android)})
    with pytest.raises(InputError, match="each named after something"):
        check(store, {"fern": about("Fern", ios), "moss": about("Moss", android)})
