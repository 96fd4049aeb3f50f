"""Columns whose names mislead or say nothing, so that their values must decide."""

import datetime as dt
import random

import polars as pl
import pytest

from pipelines.errors import InputError
from pipelines.reviews.readers.column_names import name_meaning
from tests.builders import read
from tests.reviews.readers.samples import play_api

ROWS = 60
_RANDOM = random.Random(1)
TIMES = [dt.datetime(2025, 3, 1) + dt.timedelta(days=2 * n, minutes=_RANDOM.randrange(1440)) for n in range(ROWS)]  # noqa: DTZ001
STARS = [_RANDOM.randint(1, 5) for _ in range(ROWS)]
OTHER_STARS = [_RANDOM.randint(1, 5) for _ in range(ROWS)]
TEXTS = [
    f"The {thing} was {verdict} on visit {n}."
    for n in range(15)
    for thing in ("soup", "room")
    for verdict in ("fine", "cold")
]
NAMES = [f"{first} {last}" for first in ("Ab", "Cde", "Fgh", "Ijk", "Lmn", "Opq") for last in ("Xan", "Yol") * 5]
PLACES = [f"p{n % 3}" for n in range(ROWS)]
AGO = [f"{5 - n // 15} months ago" for n in range(ROWS)]


def formatted_times(pattern="%Y-%m-%dT%H:%M:%SZ", **later):
    return [(time + dt.timedelta(**later)).strftime(pattern) for time in TIMES]


def load_times(*starts, gap=0.04):
    """The times at which a program stored the rows, in one burst from each start."""
    size = ROWS // len(starts)
    moments = (
        dt.datetime.fromisoformat(start) + dt.timedelta(seconds=gap * n) for start in starts for n in range(size)
    )
    return [moment.isoformat() for moment in moments]


def table(columns, **flags):
    return read(pl.DataFrame(columns).write_csv(), **flags)


def is_read_right(export):
    return export.reviews.select("created_at", "rating", "text").rows() == list(zip(TIMES, STARS, TEXTS, strict=True))


NEXT_NIGHT = formatted_times("%Y-%m-%d 03:00:07", days=1)
DATES = {
    "a load time": {"review_date": formatted_times(), "created_at": load_times("2025-09-02T03:00:00")},
    "a load time beside a common name": {
        "date": formatted_times(),
        "created_at": load_times("2025-08-01T03:00", "2025-09-02T09:00"),
    },
    "a nightly load time": {"published_at": formatted_times(), "created_at": NEXT_NIGHT},
    "a nightly load time beside a common name": {"date": formatted_times(), "created_at": NEXT_NIGHT},
    "a load time, under a name that is not known": {
        "left_on": formatted_times(),
        "created_at": load_times("2025-09-02T03:00:00"),
    },
    "a bulk update": {
        "date": formatted_times(),
        "updated_at": formatted_times()[:40] + load_times("2025-09-02T03:00:00")[40:],
    },
    "a load time under another name": {
        "date": formatted_times(),
        "timestamp": load_times("2025-09-02T03:00:00", gap=40),
    },
    "publication after writing": {"created_at": formatted_times(), "published_at": formatted_times(days=2, minutes=7)},
    "a day": {"review_date": formatted_times("%B %d, %Y"), "timestamp": formatted_times()},
    "a day in another zone": {"date": formatted_times("%Y-%m-%d", hours=-8), "iso_date": formatted_times()},
    "a local time": {"review_date": formatted_times("%Y-%m-%d %H:%M", hours=9), "review_time_utc": formatted_times()},
    "a relative time": {"date": AGO, "publishedAtDate": formatted_times()},
    "a relative time under the field's own name": {"created_at": AGO, "Zeitangabe": formatted_times()},
    "other events": {
        "date": formatted_times(),
        "visit_date": formatted_times(days=-9),
        "reply_date": formatted_times(days=3),
        "user_created": formatted_times(days=-400),
    },
    "a column that is mostly empty": {
        "created_at": formatted_times()[:5] + [None] * (ROWS - 5),
        "date": formatted_times(),
    },
    "a separate clock": {"日付": formatted_times("%Y/%m/%d"), "時刻": formatted_times("%H時%M分")},
}


@pytest.mark.parametrize("beside", DATES)
def test_the_reviews_own_time_is_found_beside_other_columns(beside):
    assert is_read_right(table(DATES[beside] | {"rating": STARS, "text": TEXTS}))


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        ({"review_date": AGO, "created_at": load_times("2025-09-02T03:00:00", gap=50)}, "time of loading.*relative"),
        ({"Datum": ["vor 2 Monaten"] * ROWS, "created_at": ["2025-09-02 03:00"] * ROWS}, "time of loading.*relative"),
        ({"created_at": load_times("2025-08-01T03:00:00", "2025-09-02T09:00:00")}, "time of loading"),
        ({"created_at": ["2025-09-02 03:00:00"] * ROWS}, "time of loading"),
        ({"date": AGO, "created_at": NEXT_NIGHT}, "time of loading"),
        ({"date": AGO}, "relative time.*exact dates"),
        ({"作成日": ["3 か月前"] * ROWS}, "relative time.*exact dates"),
        (
            {"created_at": formatted_times(days=2, minutes=7), "date": formatted_times()},
            "--map created_at=created_at or --map created_at=date",
        ),
    ],
)
def test_a_time_that_may_not_be_the_reviews_is_refused(dates, message):
    with pytest.raises(InputError, match=message):
        table(dates | {"rating": STARS, "text": TEXTS})


def test_map_overrides_a_refused_time_and_dates_with_a_fixed_time_are_not_refused():
    burst = {"created_at": load_times("2025-09-02T03:00:00"), "rating": STARS}
    assert table(burst, map={"created_at": "created_at"}).reviews.height == ROWS
    days = ["2025-03-01T23:59:59Z", "2025-03-02T23:59:59Z"] * (ROWS // 2)
    assert table({"created_at": days, "rating": STARS}).reviews.height == ROWS


AVERAGES = [3 + n % 3 for n in range(ROWS)]
RATINGS = {
    "a place's average": {"place_id": PLACES, "rating": AVERAGES, "score": STARS},
    "an average with decimals": {"rating": [each - 0.3 for each in AVERAGES], "stars": STARS},
    "the one place's average": {"rating": [4] * ROWS, "stars": STARS},
    "an average by a column of unknown name": {"Lokal": PLACES, "rating": AVERAGES, "review_rating": STARS},
    "an average by name": {"name": PLACES, "rating": AVERAGES, "score": STARS},
    "an average with no place": {"rating": AVERAGES, "review_rating": STARS},
    "a hotel's class": {"hotel_name": PLACES, "stars": AVERAGES, "reviewer_score": STARS},
    "ratings of parts": {"food_rating": OTHER_STARS, "overall": STARS},
    "a score that is something else": {"rating": STARS, "score": OTHER_STARS, "sentiment_rating": OTHER_STARS},
}


@pytest.mark.parametrize("beside", RATINGS)
def test_the_reviews_own_rating_is_found_beside_other_columns(beside):
    assert is_read_right(table(RATINGS[beside] | {"date": formatted_times(), "text": TEXTS}))


@pytest.mark.parametrize(
    ("ratings", "message"),
    [
        ({"place_id": PLACES, "rating": AVERAGES}, "same for every review of one place_id, so it is an average"),
        ({"rating": OTHER_STARS, "review_rating": STARS}, "--map rating=rating or --map rating=review_rating"),
        ({"Essen": OTHER_STARS, "Preis": STARS}, "--map rating=Essen or --map rating=Preis"),
        ({"Seite": [1 + n // 20 for n in range(ROWS)]}, "no rating column"),
    ],
)
def test_a_rating_that_may_not_be_the_reviews_is_refused(ratings, message):
    with pytest.raises(InputError, match=message):
        table(ratings | {"date": formatted_times(), "text": TEXTS})


@pytest.mark.parametrize(
    "header",
    [
        ("投稿者", "投稿日時", "星の数", "レビュー本文"),
        ("ニックネーム", "クチコミ投稿日", "総合評価", "口コミ内容"),
        ("작성자", "리뷰 작성일시", "평점(5점)", "후기"),
        ("用户昵称", "评价时间", "评价星级", "评价内容"),
        ("Verfasser", "Veröffentlicht am", "Anzahl Sterne", "Bewertung"),
        ("review_author", "operTime", "stars", "commentInfo"),
        ("Kuka", "Päivä", "Tähdet", "Palaute"),
    ],
)
def test_headers_in_any_language_are_read(header):
    assert is_read_right(table(dict(zip(header, (NAMES, formatted_times(), STARS, TEXTS), strict=True))))


def test_every_page_of_json_with_unknown_names_is_read():
    records = [
        {"päivä": time, "tähdet": stars, "palaute": text}
        for time, stars, text in zip(formatted_times(), STARS, TEXTS, strict=True)
    ]
    assert is_read_right(read([{"list": records[:25]}, {"list": records[25:]}]))


@pytest.mark.parametrize(
    "name",
    ["review_author", "author_title", "reviewer_id", "owner_answer", "response.snippet", "textTranslated", "评论者"],
)
def test_a_persons_details_and_a_reply_match_no_field(name):
    assert name_meaning(name).field is None


@pytest.mark.parametrize(
    "columns",
    [
        {"title": NAMES, "snippet": TEXTS},
        {"title": NAMES, "content": TEXTS},
        {"title": NAMES, "user_name": NAMES, "body": TEXTS},
        {
            "title": ["김민수", "이서연"] * (ROWS // 2),
            "user_id": range(ROWS),
            "avatar": ["a.png"] * ROWS,
            "text": TEXTS,
        },
        {"title": [name.lower() for name in NAMES], "snippet": TEXTS},
        {"title": [f"Soup room {place}" for place in PLACES], "placeId": PLACES, "text": TEXTS},
    ],
)
def test_a_title_that_names_people_or_places_is_left_out(columns):
    export = table(columns | {"date": formatted_times(), "rating": STARS})
    assert is_read_right(export)
    assert export.reviews["title"].count() == 0
    assert "--map title=title loads it" in export.notes[0]


def test_real_titles_stay():
    titles = ["Cold Soup", "Fine Room", "Never Again"] * (ROWS // 3)
    assert (
        table({"title": titles, "snippet": TEXTS, "date": formatted_times(), "rating": STARS})
        .reviews["title"]
        .to_list()
        == titles
    )


@pytest.mark.parametrize(
    "names", [("pros", "cons"), ("likedText", "dislikedText"), ("Vorteile", "Nachteile"), ("장점", "단점")]
)
def test_pros_and_cons_join_the_text(names):
    parts = dict(zip(names, (["Quick to start", None], ["Loses notes", "Too dear"]), strict=True))
    columns = parts | {"date": formatted_times()[:2], "rating": [4, 1], "likes": [3, 0], "positive": [True, False]}
    assert table(columns).reviews["text"].to_list() == ["Quick to start\nLoses notes", "Too dear"]
    with_comment = columns | {"comments": ["Fair overall", None]}
    assert table(with_comment).reviews["text"][0] == "Fair overall\nQuick to start\nLoses notes"
    assert table(with_comment, map={"text": "comments"}).reviews["text"].to_list() == ["Fair overall", None]


def test_a_verdict_under_any_name_joins_pros_and_cons():
    export = table({"date": formatted_times(), "rating": STARS, "Likes": ["Very quick"] * ROWS, "Verdict": TEXTS})
    assert export.reviews["text"].to_list() == [f"{text}\nVery quick" for text in TEXTS]


def test_a_list_called_comments_may_be_the_reviews():
    records = pl.DataFrame({"date": formatted_times(), "rating": STARS, "text": TEXTS}).to_dicts()
    assert is_read_right(read({"total": ROWS, "comments": records}))


def test_five_star_reviews_keep_their_rating():
    export = table(
        {"date": formatted_times(), "product_id": PLACES, "rating": [5] * ROWS, "service_rating": STARS, "text": TEXTS}
    )
    assert export.reviews["rating"].to_list() == [5] * ROWS


def test_pros_may_be_a_list():
    export = read([{"date": formatted_times()[0], "rating": 4, "pros": ["Quick", "Cheap"], "cons": []}])
    assert export.reviews["text"].to_list() == ["Quick\nCheap"]


@pytest.mark.parametrize(
    ("columns", "platform"),
    [
        ({"source": ["Google", "Google"]}, "google reviews"),
        ({"platform": ["Google", "Yelp"]}, "google reviews"),
        ({"platform": ["Google", "Google"], "place_id": ["a", "b"]}, "google reviews"),
        ({"source": ["Google", "Apple"]}, "android"),
        ({"source": ["Google", "Google"], "app_version": ["1.0", "1.1"]}, "android"),
        ({"source": ["Google Play", "Google Play"]}, "android"),
        ({"store": ["google", "google"]}, "android"),
    ],
)
def test_google_is_android_only_in_a_file_about_apps(columns, platform):
    assert table(columns | {"date": formatted_times()[:2], "rating": [4, 1]}).reviews["platform"][0] == platform


def test_an_id_that_different_rows_share_needs_a_choice():
    file = "id,date,stars\nu1,2025-01-01,5\nu1,2025-02-01,1\nu2,2025-01-01,5"
    with pytest.raises(InputError, match=r"1 rows share their id.*--map review_id=id if they are edits"):
        read(file)
    assert read(file, map={"review_id": "id"}).reviews["review_id"].to_list() == ["u1", "u1", "u2"]
    assert read(file, map={"review_id": ""}).reviews["review_id"].count() == 0


def test_a_review_that_google_translated_is_kept_in_its_own_words():
    reply = play_api(text="\tVery slow")
    reply["reviews"] += play_api("r2", "\tNot translated")["reviews"]
    reply["reviews"][0]["comments"][0]["userComment"]["originalText"] = "Zäh\tSehr langsam"
    reply["reviews"][1]["comments"][0]["userComment"]["originalText"] = ""
    assert read(reply).reviews.select("title", "text").rows() == [("Zäh", "Sehr langsam"), (None, "Not translated")]


def test_apples_own_territories_have_two_letter_codes():
    export = table({"date": formatted_times()[:3], "rating": [1, 2, 3], "territory": ["XKS", "ANT", "DEU"]})
    assert export.reviews["country"].to_list() == ["xk", "an", "de"]
