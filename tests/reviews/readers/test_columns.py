"""Layouts that Hindcast does not know, and ratings in their many forms."""

import shlex

import pytest

from pipelines.errors import InputError
from tests.builders import delivered, read, save

SURVEY = "Wer;Wann;Wert;Daumen;Was\n" + "".join(
    f"user{n};2025-01-{n + 13}T00:00Z;{n % 5 + 1};{n % 2};das ist Nummer {n}\n" for n in range(8)
)


@pytest.mark.parametrize(
    "header",
    [
        "ID,Date,Stars,Headline,Body",
        "reviewId,reviewDate,starRating,reviewTitle,reviewText",
        "uuid,Datum,Bewertung,Titel,Kommentar",
        "id,Fecha,Puntuación,Título,Comentario",
        "id,작성일,별점,제목,내용",
    ],
)
def test_columns_are_matched_by_synonyms_and_the_match_is_shown(header):
    export = read(f"{header}\nr1,2025-01-01T00:00Z,4,Hello,Some words")
    assert export.reviews.select("review_id", "rating", "title", "text").row(0) == ("r1", 4, "Hello", "Some words")
    assert f"text from {header.split(',')[-1]}; --map" in export.notes[0]


def test_the_error_suggests_a_mapping_that_works():
    with pytest.raises(InputError, match=r"no date \(created_at\) or rating column among Wer, Wann") as refusal:
        read(SURVEY)
    flags = shlex.split(str(refusal.value).split("; try ")[1].rstrip("."))
    assert flags == ["--map", "created_at=Wann", "--map", "rating=Wert", "--map", "text=Was"]
    export = read(SURVEY, map=dict(pair.split("=") for pair in flags[1::2]))
    assert export.reviews.select("rating", "text").row(1) == (2, "das ist Nummer 1")


def test_text_is_not_dropped_unless_the_user_asks():
    known = {"created_at": "wann", "rating": "WERT"}
    with pytest.raises(InputError, match="--map text=Was, or --map text= to"):
        read(SURVEY, map=known)
    assert "ratings only" in read(SURVEY, map=known | {"text": ""}).notes[-1]


def test_a_mapped_column_that_no_file_has_is_an_error():
    with pytest.raises(InputError, match=r"No file has the column Wass .* nearest is Was\b"):
        read(SURVEY, map={"created_at": "Wann", "rating": "Wert", "text": "Wass"})


def test_two_likely_columns_need_a_choice():
    file = "date,stars,review,comment\n2025-01-01,5,Lovely app,Thanks from us"
    with pytest.raises(InputError, match="--map text=review or --map text=comment"):
        read(file)
    assert read(file, map={"text": "review"}).reviews["text"][0] == "Lovely app"


def test_a_common_word_is_a_field_only_if_its_values_fit():
    rows = "".join(f"77,2025-01-0{n},{n},Organic,{n},fine {n},0.{n}\n" for n in range(1, 6))
    export = read("id,date,stars,source,reviews,content,score\n" + rows)
    assert export.mapping == {"created_at": "date", "rating": "stars", "text": "content"}


def test_settings_apply_by_pattern_and_flags_win(tmp_path):
    save(SURVEY, "in/survey-1.csv"), save("date,stars,store\n2025-01-01,5,iTunes\n2025-01-01,4,\n", "in/store.csv")
    survey = {"map": {"created_at": "Wann", "rating": "Wert", "text": "Was"}, "platform": "web"}
    settings = {"platform": "android", "map": {"title": "Betreff"}, "files": {"survey-*": survey}}

    def platforms(**flags):
        exports = delivered(tmp_path / "in", settings=settings, **flags).exports
        return [export.reviews["platform"].unique(maintain_order=True).to_list() for export in exports]

    assert platforms() == [["ios", "android"], ["web"]]
    assert platforms(platform="TV") == [["ios", "tv"], ["tv"]]


def test_countries_and_languages_have_one_spelling():
    rows = "".join(f"2025-01-01,5,{each}\n" for each in ("GBR,en_GB", "United Kingdom,English", "UK,EN", "NA,xx"))
    reviews = read("created_at,rating,country,language\n" + rows).reviews
    assert reviews.select("country", "language").rows() == [("gb", "en-gb"), ("gb", "en"), ("gb", "en"), ("na", "xx")]


def ratings(*written, **flags):
    return read("created_at|rating\n" + "".join(f"2025-01-01|{each}\n" for each in written), **flags)


@pytest.mark.parametrize(
    "written",
    [
        *("4", " 4.0", "4,0", "4e0", "４", "4 stars", "4 Star", "4-star", "4 Sterne", "4점", "4★", "4/5", "FOUR"),
        *("4.0 out of 5 stars", "Rated 4 out of 5 stars", "★★★★☆", "⭐️⭐️⭐️⭐️"),
    ],
)
def test_every_spelling_of_four_stars_reads_as_four(written):
    assert ratings(written).reviews["rating"].to_list() == [4]


@pytest.mark.parametrize("written", ["4.5", "4/10", "0", "-4", "about 4", "4 or 5", "1e99", "inf", "#DIV/0!", "true"])
def test_what_is_not_on_the_scale_is_rejected_and_never_rounded(written):
    assert ratings(5, 5, written).rejects["rating"].to_list() == [written]


@pytest.mark.parametrize(
    ("written", "scale", "meant"),
    [
        ([0, 1, 2, 5, 7, 8, 10], "0-10", [0, 1, 2, 5, 7, 8, 10]),
        (["2/10", "4/10", "5/10", "0/10"], "0-10", [2, 4, 5, 0]),
        ([0, 1, 0, 0], "0-1", [0, 1, 0, 0]),
        (["Recommended", "Not Recommended", "TRUE", "👎"], "0-1", [1, 0, 1, 0]),
    ],
)
def test_another_scale_is_refused_until_it_is_named(written, scale, meant):
    """Keeping only the 1 to 5 of a ten-point scale would invent a distribution."""
    with pytest.raises(InputError, match=f"another scale.*pass --scale {scale}"):
        ratings(*written)
    assert ratings(*written, scale=scale).reviews["rating"].to_list() == meant
