import datetime as dt

import polars as pl
import pytest
import wordfreq

from pipelines.method.labels.choosing import configured
from pipelines.method.labels.codebook import build_codebook
from pipelines.method.text.dictionaries import frequencies
from tests.builders import AS_OF, app_reviews, by_id, evaluate, load, method, reviews, sides
from tests.method.labels.languages import WORDINGS, reviews_in

INSURER = [
    (120, 200, 2, "They denied my claim after a month with Pawsure.", "web"),
    (80, 210, 5, "The claims were paid to me quickly. Excellent!", "web"),
    (60, 220, 4, "I sent the invoice to Pawsure, and asked about my invoices.", "web"),
    (50, 230, 1, "I like that Pawsur is near. Garbage!", "web"),
    (90, 240, 5, "Excellent, thanks!", "web"),
    (40, 10, 3, "They paid my claim.", "web"),
]


def discovered(store, chosen=None, **where):
    themes = build_codebook(sides(store, **where).training, chosen or method()).themes
    return [theme for theme in themes if theme.source == "discovered"]


def finders(themes, text):
    return [theme.name for theme in themes if pl.select(theme.found_in(pl.lit(text))).item()]


@pytest.mark.parametrize(
    "languages", [*([name] for name in WORDINGS), ["spanish", "korean"], ["turkish", "indonesian"]], ids="+".join
)
def test_subjects_are_found_and_names_praise_abuse_and_grammar_are_not(store, languages):
    load(store, reviews_in(*languages))
    themes = discovered(store)
    for wording in map(WORDINGS.get, languages):
        assert [phrase for phrase in wording.subjects if not finders(themes, phrase)] == []
        assert [word for word in wording.not_subjects if finders(themes, word)] == []


def test_a_subject_of_half_the_reviews_is_a_theme_and_the_product_is_not(store):
    load(store, reviews(*INSURER))
    themes = discovered(store)
    assert finders(themes, "claim") == finders(themes, "claims") != []
    assert [word for word in ("pawsure", "pawsur", "excellent", "thanks", "garbage") if finders(themes, word)] == []


def test_words_for_one_thing_are_one_theme(store):
    texts = ["They lost my bag.", "I could not add the bags.", "Where is my luggage now?", "I picked the seat."]
    load(store, reviews(*((50, 200, 2, text) for text in texts), (200, 200, 5, "Great."), (1, 0, 5, "ok")))
    themes = discovered(store)
    assert finders(themes, "bag") == finders(themes, "luggage") != finders(themes, "seat") != []


def test_an_insurer_is_not_asked_about_an_app(store):
    load(store, reviews(*INSURER))
    questions = evaluate(store).questions
    assert "your experience" in by_id(evaluate(store))["rating"].text
    assert [question.text for question in questions if " app" in question.text] == []


def test_themes_are_the_same_throughout_a_quarter(store):
    load(store, app_reviews())
    patterns = [
        {theme.pattern for theme in discovered(store, as_of=AS_OF - dt.timedelta(days))} for days in (10, 40, 70)
    ]
    assert patterns[0] == patterns[1] == patterns[2] != set()


def test_a_user_can_add_rename_and_merge_themes(store):
    load(store, reviews(*INSURER))
    claims, invoices = (finders(discovered(store), word)[0] for word in ("claim", "invoice"))
    edits = {"rename": {claims: "money", invoices: "money"}, "words": {"odd": ["a month", "c++ (beta"]}}
    themes = {theme.name: theme for theme in build_codebook(sides(store).training, method(themes=edits)).themes}
    assert not themes.keys() & {claims, invoices}
    assert (themes["money"].training_mentions, themes["odd"].training_mentions) == (260, 120)
    assert finders(themes.values(), "In C++ (Beta only") == ["odd"]


@pytest.mark.parametrize(("language", "word"), [("en", "claim"), ("tr", "sipariş"), ("ja", "広告")])
def test_frequencies_are_those_that_wordfreq_gives(language, word):
    assert frequencies(language)[word] == pytest.approx(wordfreq.get_frequency_dict(language, "small")[word])


def test_an_edit_finds_a_theme_by_any_of_its_words(store):
    load(store, reviews(*INSURER))
    (name,) = finders(discovered(store), "claim")
    (other_form,) = {"claim", "claims"} - {name}
    assert finders(discovered(store, method(themes={"exclude": [other_form]})), "claim") == []
    renamed = build_codebook(sides(store).training, method(themes={"rename": {other_form: "money"}})).themes
    assert finders(renamed, "claim") == ["money"]


@pytest.mark.parametrize(
    ("word", "found", "not_found"),
    [
        ("$70", "It is $70 a year", "It is $700"),
        ("c++", "in C++ only", "abc++"),
        ("İptal", "İptal ettim", "iptaller"),
        ("iptal", "İptal", "aiptal"),
        ("kırık", "KIRIK", "kırıklar"),
    ],
)
def test_a_users_word_matches_as_people_write_it(word, found, not_found):
    (topic,) = configured(method(themes={"words": {"mine": [word]}}).themes)
    assert (finders([topic], found), finders([topic], not_found)) == (["mine"], [])


@pytest.mark.parametrize("rename", [{"problem-reports": "bugs"}, {"speed": "feature-requests"}])
def test_problems_and_requests_keep_their_names(rename):
    with pytest.raises(ValueError, match="cannot be renamed or merged"):
        method(themes={"rename": rename})
