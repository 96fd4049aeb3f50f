import io
import json

import pandas as pd
import polars as pl
import pytest

from pipelines.errors import InputError
from pipelines.reviews.ingestion.ingest import ingest
from pipelines.reviews.readers.layouts.registry import CANONICAL, LAYOUTS
from tests.builders import NOW, delivered, load, read, workbook
from tests.reviews.readers.samples import AUTHOR, SAMPLES, TEXT, TIME, console, play_api


@pytest.mark.parametrize(("layout", "file", "fields"), SAMPLES, ids=[layout for layout, _, _ in SAMPLES])
def test_each_layout_is_recognised_and_read(layout, file, fields, store, home):
    export = read(file)
    (review,) = export.reviews.iter_rows(named=True)
    assert (export.layout, export.rejects.height, f"{review.pop('created_at').isoformat()}Z") == (layout, 0, TIME)
    del review["former_id"]
    assert review == dict.fromkeys(review) | fields
    load(store, file)
    stored = [repr(pl.read_parquet(path).rows()) for path in home.root.rglob("*.parquet")]
    assert TEXT in "".join(stored)
    assert AUTHOR not in "".join(stored)


def test_every_layout_has_a_sample():
    assert {layout.name for layout in LAYOUTS} == {CANONICAL.name, *(layout for layout, _, _ in SAMPLES)}


def test_a_layout_is_the_same_in_any_container():
    reply = next(file for layout, file, _ in SAMPLES if layout == "App Store Connect")
    flat, nested, lists = pd.json_normalize(reply["data"]), io.BytesIO(), io.BytesIO()
    pl.DataFrame(reply["data"]).write_parquet(nested)
    for saved in (flat.to_csv(), workbook(reviews=[list(flat), *flat.to_numpy().tolist()]), nested.getvalue()):
        assert read(saved).reviews.equals(read(reply).reviews)
    pl.read_json(json.dumps(play_api()["reviews"]).encode()).write_parquet(lists)
    assert read(lists.getvalue()).reviews.equals(read(play_api()).reviews)


@pytest.mark.parametrize(
    "link",
    [
        "https://play.google.com/console/details?reviewId=gp%3AAOq-1_x&corpus=PUBLIC_REVIEWS",
        "https://play.google.com/apps/publish?account=1#ReviewPlace:id=gp:AOq-1_x",
        "https://play.google.com/apps/publish?account=1#ReviewDetailsPlace:p=com.example&reviewid=gp:AOq-1_x",
        "https://play.google.com/apps/publish?account=1#ReviewPlace:id=com.example&reviewid=gp:AOq-1_x",
    ],
)
def test_the_consoles_id_is_found_in_every_form_of_link(link):
    assert read(console((link, TIME, TIME, 5, "", "Fine"))).reviews["review_id"][0] == "gp:AOq-1_x"


@pytest.mark.parametrize(
    "reply",
    [
        {},
        {"tokenPagination": {}},
        {"data": [], "links": {"self": "here"}},
        {
            "feed": {
                "updated": {"label": TIME},
                "link": [{"attributes": {"rel": "self"}}, {"attributes": {"rel": "last"}}],
            }
        },
        {"feed": {"entry": [{"im:name": {"label": "Example"}, "title": {"label": "Example"}, "id": {"label": "1"}}]}},
    ],
)
def test_an_empty_reply_has_no_reviews(reply):
    with pytest.raises(InputError, match="no reviews"):
        read(reply)


def test_a_layout_overrides_flags_that_are_meant_for_other_files():
    ios = next(file for layout, file, _ in SAMPLES if layout == "app-store-scraper (Python)")
    export = read(ios, platform="android", timezone="Asia/Seoul", scale="0-10")
    assert (export.reviews["platform"][0], export.reviews["created_at"][0].hour, export.scale) == (
        "ios",
        15,
        range(1, 6),
    )
    assert "--timezone was not used" in export.notes[0]
    assert "--platform android was not" in export.notes[1]


def test_real_exports_hold_what_they_are_known_to(real_data, store):
    known = json.loads((real_data / "exports/EXPECTED.json").read_text())
    for number, (name, expected) in enumerate(known.items()):
        if "refused" in expected:
            with pytest.raises(InputError, match=f"(?i){expected['refused']}"):
                delivered(real_data / "exports" / name)
            continue
        first, again = (ingest(store, f"a{number}", delivered(real_data / "exports" / name), now=NOW) for _ in range(2))
        assert first.model_dump(mode="json", include=set(expected["result"])) == expected["result"], name
        assert (again.added, again.updated, again.total) == (0, 0, first.total), name
