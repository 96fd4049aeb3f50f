import datetime as dt
import json

import pytest

from pipelines.config.surveys import SurveySettings
from pipelines.errors import InputError
from pipelines.scoring.surveys.survey_file import read_survey
from tests.builders import app_reviews, day, load, reviews, save
from tests.publishing.reading import Page, document

HEADER = "question_id,question,option_order,option,share,n,question_type,population,field_start,field_end,source"
RATE = "How would you rate the app?"
ITEMS = [
    *(
        ("rate", RATE, stars, stars, share, 200, "ordinal")
        for stars, share in ((5, 0.6), (4, 0.1), (3, 0.1), (2, 0), (1, 0.2))
    ),
    ("pets", "Which pets do you own?", 1, "<i>Cat", 0.7, 200, "multi"),
    ("pets", "Which pets do you own?", 2, "Dog", 0.6, 200, "multi"),
    ("few", "Tea?", 1, "Yes", 0.5, 10, "single"),
    ("few", "Tea?", 2, "No", 0.5, 10, "single"),
]


def survey(start="2025-12", items=ITEMS):
    return "\n".join([HEADER, *(",".join(map(str, (*item, "Adults", start, start, "A poll"))) for item in items)])


def read(content, **given):
    return read_survey(SurveySettings(audience="app", file=str(save(content, "poll.csv")), **given))


def test_a_tick_all_item_becomes_one_question_for_each_option():
    found = read(survey(), population="Cat people")
    assert [(each.question.id, each.question.options, each.real) for each in found.items[:3]] == [
        ("external:poll:rate", tuple("12345"), pytest.approx([0.2, 0, 0.1, 0.1, 0.6])),
        ("external:poll:pets.1", ("Yes", "No"), pytest.approx([0.7, 0.3])),
        ("external:poll:pets.2", ("Yes", "No"), pytest.approx([0.6, 0.4])),
    ]
    assert (found.field_start, found.field_end) == (dt.date(2025, 12, 1), dt.date(2025, 12, 31))
    assert (found.population, found.source, found.n) == ("Cat people", "A poll", 200)


def test_each_row_is_read_with_its_own_n():
    rows = "question_id,question,option,count,n,question_type\nq,Which?,a,50,100,multi\nq,Which?,b,20,40,multi"
    found = read(rows, n=1000, source="s", population="p", field_start="2025-01-01", field_end="2025-01-01")
    assert [(each.n, each.real[0]) for each in found.items] == [(100, 0.5), (40, 0.5)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (survey().replace("multi", "single"), "line 7: the shares of pets sum to 1.30"),
        (survey().replace("Dog", "<i>Cat"), "one option twice"),
        (survey().replace("A poll", ""), "does not give the survey's source"),
        (survey("spring"), "'spring' as a day of fieldwork"),
        (survey().replace("0.7", "1.2"), "the shares of pets"),
        (survey("03/04/2025"), "write it as 2025-05-26"),
        (survey().replace("0.7", "most"), "its share is 'most'"),
        ("a,b\n1,2\n", "has no question_id"),
    ],
    ids=range(8),
)
def test_a_faulty_survey_is_refused(content, words):
    with pytest.raises(InputError, match=words):
        read(content)


def test_the_published_surveys_are_read(real_data):
    for path in (real_data / "surveys").glob("*.csv"):
        found = read_survey(SurveySettings(audience="app", file=str(path)))
        assert sum(len(each.real) for each in found.items) == len(path.read_text().splitlines()) - 1


@pytest.mark.slow
def test_adding_surveys_leaves_the_headline_exactly_as_it_was(hindcast, home, store):
    load(store, app_reviews())
    (alone,), before = hindcast("run", "--json").documents, document(home, "report.json")
    save(survey(), home.root / "poll.csv")
    save("[[surveys]]\naudience = 'app'\nfile = 'poll.csv'", home.settings)
    assert hindcast("status", "--json").documents[0]["audiences"][0]["stale"] != []
    assert hindcast("refresh", "--json").documents == [alone]
    after = document(home, "report.json")
    assert {name for name in after if after[name] != before[name]} <= {"external", "published_at"}
    (poll,) = after["external"]
    assert (poll["answered"], len(poll["questions"]), len(poll["skipped"])) == (1, 3, 1)
    assert poll["ndam"] == pytest.approx(poll["when_answered"]["audience"] / 2)
    page = Page(home.site / "accuracy/audiences/app/index.html")
    assert all(words in page.text for words in ("Which pets do you own? — <i>Cat", "A poll", "200 respondents"))
    assert (hindcast("verify").status, "1 of 3" in hindcast("run").out) == (0, True)

    (stored,) = store.for_audience("app").external.iterdir()
    save({"surveys": [poll | {"ndam": 0.99}]}, stored)
    assert json.loads(hindcast("verify", "--json").out)["differences"][0]["where"] == "external:poll.ndam"
    home.settings.unlink()
    assert hindcast("publish", "--json").documents[0]["external"] == []


@pytest.mark.parametrize(("age", "count", "precede"), [(200, 100, True), (400, 200, False), (0, 200, True)])
@pytest.mark.slow
def test_a_survey_is_answered_from_reviews_before_it_and_never_from_hidden_ones(
    hindcast, home, store, age, count, precede
):
    load(store, reviews((100, 300, 5, "fine"), (100, 200, 1, "bad"), (50, 1, 3, "hidden")))
    save(f"[[surveys]]\naudience = 'app'\nfile = '{save(survey(day(age)))}'", home.settings)
    hindcast("run")
    (poll,) = document(home, "report.json")["external"]
    assert (poll["reviews"], poll["reviews_precede_fieldwork"], bool(poll["warnings"])) == (count, precede, not precede)
    assert (poll["questions"][0]["answers"]["audience"][4] > 0.9) == (count == 100)


@pytest.mark.slow
def test_a_surveys_option_counts_the_reviews_that_say_it_in_other_words(hindcast, home, store):
    complaints = ((50, "The price is silly"), (6, "It forgets things"), (60, "She never remembers my name"))
    load(store, reviews(*((count, 200, 1, text) for count, text in complaints), (50, 1, 3, "hidden")))
    items = [
        ("worst", "What is the biggest problem?", order, option, 0.5, 200, "single")
        for order, option in enumerate(("price", "it forgets things"))
    ]
    save(f"[[surveys]]\naudience = 'app'\nfile = '{save(survey(day(100), items))}'", home.settings)
    hindcast("run")
    (poll,) = document(home, "report.json")["external"]
    (question,) = poll["questions"]
    assert question["reviews"] == 116
    assert question["answers"]["audience"] == pytest.approx([50 / 116, 66 / 116], abs=0.01)
