"""Exporting a blind pack, and reading and scoring the answers that come back."""

import csv
import datetime as dt
import json
from pathlib import Path

import polars as pl
import pytest

from pipelines.api import HindcastError, score
from pipelines.comparisons.exchange.answer_file import AnswerFile
from pipelines.comparisons.exchange.pack import pack_questions
from pipelines.errors import InputError
from pipelines.method.questions.family import Question, Questionnaire
from tests.builders import AS_OF, TEST_START, app_reviews, by_id, day, evaluate, load, reviews, save, workbook

HELD_OUT = pl.col("created_at") >= str(TEST_START)
ASKED = [
    Question(id="rating", family="rating", subjects=(), text="How would you rate it?", options=tuple("12345")),
    Question(
        id="theme_prevalence:sign-in",
        family="theme_prevalence",
        subjects=(),
        text="?",
        options=("mentions it", "does not"),
    ),
]
RATING = [0.25, 0, 0, 0, 0.75]


def read(content):
    reading = AnswerFile.read(save(content)).answers(pack_questions(Questionnaire(questions=ASKED)))
    return {name: answer.shares for name, answer in reading.answers.items() if answer.shares}, reading.unknown_questions


@pytest.mark.parametrize(
    "content",
    [
        "question_id,option,share\nrating,5,0.75\nrating,1,0.25\ntheme_prevalence:sign-in,does not,\n",
        "Question ID;Option;Share\nrating;5;75,0%\nrating;1;25%\n",
        "id,option,count\nrating,5.0,30\nrating,1,10\n",
        "respondent,question,answer\na,How would you rate it?,1\nb,rating,5\nc,rating,5 stars\nd,rating,5\ne,rating,\n",
        "agent,question_id,option,share\na,rating,5,1\nb,rating,5,.5\nb,rating,1,.5\n",
        "age,weight,answer.rating,answer.theme_prevalence_sign_in\n30,3,5,\n41,1,1,NA\n",
        "question_id,answer,percent\nrating,5,75\nrating,1,25\n",
        'question_id,response,n\nrating,5,"1,200"\nrating,1,400\n',
        "persona_id,weight,question_id,option,share\na,3,rating,5,1\nb,1,rating,1,100\n",
        "id,question,answer\n1,rating,1\n2,rating,5\n3,rating,5\n4,rating,5\n",
        [{"id": "rating", "options": [5, 4, 3, 2, 1], "shares": RATING[::-1]}],
        {"rating": RATING, "theme_prevalence:sign-in": None},
        {"as_of": "2026-06-30", "answers": {"rating": {"5": 75, "1": 25}}},
        {"answers": [{"id": "rating", "shares": RATING}]},
        [{"rating": 5}, {"rating": 5}, {"rating": 1}, {"rating": "5", "age": 3}],
        "\n".join(json.dumps({"agent": {"age": 3}, "answer": {"rating": stars}}) for stars in (1, 5, 5, 5)),
        workbook(answers=[["question_id", "option", "share"], ["rating", 1, 0.25], ["rating", 5, 0.75]]),
    ],
    ids=range(17),
)
def test_every_form_gives_the_same_answer(content):
    assert read(content) == ({"rating": pytest.approx(RATING)}, [])


@pytest.mark.parametrize(
    "content",
    [
        "name,rating\na,5\nb,5\nc,1\nd,\ne,NA\n",
        "weight,rating\n4,5\n2,1\n4,\n",
        [{"rating": 5}, {"rating": 5}, {"rating": 1}, {"rating": None}, {"theme_prevalence:sign-in": "yes"}],
        "respondent,question,answer\na,rating,5\nb,rating,5\nc,rating,1\nd,rating,\ne,theme_prevalence:sign-in,no\n",
        "question,answer\nrating,5\nrating,5\nrating,1\nrating,\nrating,cannot tell\n",
        "persona,weight,question_id,option,share\na,2,rating,5,1\nb,1,rating,1,1\nc,2,rating,1,\n",
        "persona,question_id,option,count\na,rating,5,20\nb,rating,1,10\nc,theme_prevalence:sign-in,no,20\n",
        "question_id,option,count\nrating,5,20\nrating,1,10\nrating,cannot tell,20\n",
        "question_id,option,share\nrating,5,.4\nrating,1,.2\nrating,NA,.4\n",
    ],
    ids=range(9),
)
def test_the_weight_that_gave_no_answer_is_counted(content):
    rating = AnswerFile.read(save(content)).answers(pack_questions(Questionnaire(questions=ASKED))).answers["rating"]
    assert (rating.shares, rating.abstained_weight) == (pytest.approx([1 / 3, 0, 0, 0, 2 / 3]), pytest.approx(0.4))


@pytest.mark.slow
def test_blank_respondents_fail_the_gate_on_coverage(hindcast, store):
    load(store, reviews((40, 100, 5, "a"), (40, 1, 1, "a")))
    file = save("name,rating\na,5\nb,5\nc,1\nd,\ne,\n")
    done = hindcast("exchange", "score", file, "--name", "x", "--min-coverage", 0.99)
    assert (done.status, "has a coverage of 0.6," in done.last_words) == (1, True)


@pytest.mark.slow
def test_an_export_warns_at_once_of_the_window_that_it_gives_away(hindcast, store):
    load(store, reviews(*((40, age, 5, "a") for age in (1, 100, 200, 300))))
    warnings = [
        hindcast("exchange", "export", "--as-of", day(age), "--out", f"pack-{number}").err
        for number, age in enumerate((90, 90, 0, 180))
    ]
    assert ["gives away" in each for each in warnings] == [False, False, True, True]
    assert f"an earlier window, as of {day(90)}" in warnings[2]
    assert "answers to this one are not leakage-safe" in warnings[3]


def test_yes_and_no_answer_a_prevalence_question_and_an_unknown_question_is_named():
    answers, unknown_questions = read(
        "theme_prevalence:sign-in,theme_rating:gone,age\nYes,1,30\nno,1,31\nDoes not,2,32\n"
    )
    assert (answers, unknown_questions) == (
        {"theme_prevalence:sign-in": pytest.approx([1 / 3, 2 / 3])},
        ["theme_rating_gone"],
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("question_id,option,share\nrating,5,0.7\n", "line 2: the shares of rating sum to 0.7"),
        ("question_id,option,share\nrating,5,1.5\nrating,1,-0.5\n", "line 3: its share is '-0.5'"),
        ("question_id,option,share\nrating,5,NaN\n", "not a number"),
        ("question_id,option,share\nrating,5,.5\nrating,5,.5\n", "twice"),
        ("question_id,option,share\nrating,5,\nrating,1,\n", "no shares"),
        ("question_id,answer,portion\nrating,5,70\nrating,1,30\n", "no shares and no respondents"),
        ("respondent,question_id,answer\na,rating,5\na,rating,1\n", "line 3: rating is answered twice"),
        ("rating\n5\n6\n", "line 3: '6' is not an option of rating"),
        ("rating,weight\n5,2\n1,\n", "line 3: it has no weight"),
        ("rating\n-1\n", "is not an option"),
        ("name,age\nx,3\n", "answers none of the 2 questions"),
        ({"rating": [0.5, 0.5]}, "2 shares for 5 options"),
        ('{"rating": [1,', "cut short"),
    ],
)
def test_a_faulty_file_is_refused_with_its_place(content, words):
    with pytest.raises(InputError, match=words):
        read(content)


def test_a_pack_is_the_same_whatever_the_hidden_reviews_say(hindcast, store):
    real = app_reviews().with_columns(text=pl.col("text") + " Ring 020 7946 0958.")
    flipped = pl.when(HELD_OUT).then(6 - pl.col("rating")).otherwise("rating")
    load(store, real)
    hindcast("exchange", "export", "--out", "one")
    save(real.with_columns(rating=flipped).write_csv(), "app.csv")
    hindcast("ingest", "app.csv", "--home", "elsewhere")
    (other,) = hindcast("exchange", "export", "--home", "elsewhere", "--json").documents
    one, two = ({path.name: path.read_text() for path in Path(folder).iterdir()} for folder in ("one", other["folder"]))
    assert one == two
    packed = pl.read_ndjson("one/reviews.jsonl")
    assert (packed.height, packed["created_at"].max() < str(TEST_START)) == (real.filter(~HELD_OUT).height, True)
    assert "7946" not in one["reviews.jsonl"]
    assert set(json.loads(one["pack.json"])["questions"][0]) == {"id", "name", "family", "subjects", "text", "options"}
    assert "may hold answers" in hindcast("exchange", "export", "--out", "one").last_words


@pytest.mark.slow
def test_answers_are_scored_beside_the_same_baselines_and_a_copy_of_the_truth_is_refused(hindcast, home, store):
    load(store, app_reviews())
    ours = evaluate(store)
    hindcast("exchange", "export", "--out", "pack")
    with Path("pack/answers.csv").open(encoding="utf-8-sig") as blank:
        rows = [row | {"share": 0.2} if row["question_id"] == "rating" else row for row in csv.DictReader(blank)]
    done = hindcast("exchange", "score", save(rows), "--name", "<b>Acme", "--json")
    (run,) = done.documents
    assert (run["outside"], run["engine"], run["experiment"], run["leakage_safe"]) == ("<b>Acme", "outside", True, None)
    assert "cannot see what an outside audience has read" in run["leakage_reason"]
    assert run["summary"]["coverage"]["audience"] == 1 / len(ours.questions)
    assert run["summary"]["ndam"] == pytest.approx(
        ours.summary.ndam | {"audience": by_id(ours)["rating"].ndam["uniform"] / 6}
    )
    page = next(home.experiments.iterdir()).read_text()
    assert ("&lt;b&gt;Acme" in page, "<b>Acme" in page, "is the lead over" in page) == (True, False, False)
    assert f"This score is unverified: {run['leakage_reason']}." in page
    assert not home.site.exists()

    copied = hindcast("exchange", "score", save({each.id: each.real for each in ours.questions}), "--name", "copy")
    assert (copied.status, "A leak is suspected" in copied.last_words) == (1, True)
    nine = hindcast("exchange", "score", save({q.id: q.real for q in ours.questions[:9]}), "--name", "<b>Acme")
    assert all(words in nine.err for words in ("9 answers match", "too few questions for the leak alarm", "2 sets"))
    earlier = hindcast("exchange", "score", save({"rating": RATING}), "--name", "x", "--as-of", day(30), "--json")
    assert earlier.documents[0]["leakage_safe"] is False
    assert hindcast("exchange", "score", save(rows), "--name", "x", "--as-of", day(30)).status == 2


def test_the_example_in_the_docs_runs(home, store, capsys):
    load(store, app_reviews())
    page = (Path(__file__).parents[3] / "docs/audiences.md").read_text(encoding="utf-8")
    names = {}
    exec(page.partition("```python\n")[2].partition("```")[0], names)
    latest = app_reviews().filter(~HELD_OUT).sort("created_at").tail(200)["rating"]
    (rating, *others) = names["run"]["questions"]
    assert rating["answers"]["audience"] == pytest.approx([(latest == stars).mean() for stars in range(1, 6)])
    assert (names["run"]["as_of"], {each["answers"]["audience"] for each in others}) == (str(AS_OF), {None})

    class Careless:
        def answer(self, question, reviews):
            return [1.0] * len(question.options)

    with pytest.raises(HindcastError, match="The answer to rating is not 5 shares that sum to 1"):
        score(Careless(), name="careless")


@pytest.mark.parametrize("written", ["2025-08-03", "03/08/2025", "8/3/25", "3 Aug 2025", "45872", "2025/08/03 00:00"])
def test_the_date_survives_a_spreadsheet(written):
    sheet = AnswerFile.read(save(f"rating,as_of\n５,{written}\n"))
    assert str(sheet.as_of([dt.date(2025, 8, 3)])) == "2025-08-03"
