"""Answers as survey tools and simulators save them. Every file holds four who rate 5, 5, 1, 5 and one who does not."""

import csv
import io
import json

import pytest

from pipelines.comparisons.exchange.answer_file import AnswerFile
from pipelines.comparisons.exchange.pack import pack_questions
from pipelines.errors import InputError
from pipelines.method.questions.family import Question, Questionnaire
from tests.builders import save, workbook

RATE = "How would you rate the app?"
MENTION = "Would your review mention prices, fees or subscriptions?"
EITHER = "If your review mentions just one of these, is it ads or prices, fees or subscriptions?"
PREVALENCE, PAIRWISE = "theme_prevalence:pricing", "pairwise:ads:pricing"
STARS = [5, 5, 1, 5, None]
SHARES = [0.25, 0, 0, 0, 0.75]


def question(question_id, text, options):
    family, *subjects = question_id.split(":")
    return Question(id=question_id, family=family, subjects=subjects, text=text, options=list(map(str, options)))


def read(content, scale=range(1, 6), more=()):
    asked = [
        question("rating", RATE, scale),
        question(PREVALENCE, MENTION, ["mentions it", "does not"]),
        question(PAIRWISE, EITHER, ["ads", "pricing"]),
        *more,
    ]
    return AnswerFile.read(save(content)).answers(pack_questions(Questionnaire(questions=asked)))


def assert_rating(reading):
    rating = reading.answers["rating"]
    assert (rating.shares, rating.abstained_weight) == (pytest.approx(SHARES), pytest.approx(0.2))


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


CONTAINERS = pytest.mark.parametrize(
    "container",
    [as_csv, lambda rows: as_csv(rows, "\t").encode("utf-16"), lambda rows: workbook(answers=rows)],
    ids=["csv", "utf-16", "xlsx"],
)


def qualtrics(answers=STARS, statuses=("IP Address", "Survey Preview", "Spam"), tag="Q1", wording=RATE, header_rows=3):
    tags = ["StartDate", "Status", "IPAddress", "ResponseId", "RecipientEmail", tag, "Q2", "Q2"]
    wordings = ["Start Date", "Response Type", "IP Address", "Response ID", "Recipient Email", wording, "Why?", "Age"]
    import_ids = [json.dumps({"ImportId": each}) for each in tags]
    responses = [(statuses[0], answer) for answer in answers] + [(status, 2) for status in statuses[1:]]
    rows = [
        ["2025-09-01 10:00:00", status, "192.0.2.7", f"R_{number}", "ann@example.com", answer, "rating", 30]
        for number, (status, answer) in enumerate(responses)
    ]
    return [tags, wordings, import_ids][:header_rows] + rows


def older_qualtrics():
    tags = ["V1", "V2", "V3", "V4", "V5", "Q1", "Q2"]
    wordings = ["ResponseID", "ResponseSet", "Name", "Status", "StartDate", RATE, EITHER[:66] + "..."]
    responses = [(0, stars) for stars in STARS] + [(1, 2), (8, 2)]
    return [tags, wordings, *(["R_1", "Default", "Ann", status, "2025-09-01", x, "ads"] for status, x in responses)]


@CONTAINERS
@pytest.mark.parametrize(
    "rows",
    [
        qualtrics(),
        qualtrics(header_rows=2),
        qualtrics(header_rows=1, tag="rating"),
        qualtrics(tag="rating", wording="Your stars"),
        qualtrics(statuses=(0, 1, 2, 8, 9, 12, 17)),
        qualtrics(statuses=(4, 1)),
        qualtrics(["5 - Excellent", "5 - Excellent", "1 - Terrible", "5 - Excellent", -99]),
        qualtrics(wording=f"{RATE} - Selected Choice"),
        qualtrics(tag="Q1_1", wording=f"{RATE} - Stars"),
        qualtrics(tag="Q1_1", wording=f"Please answer these: - {RATE}"),
        older_qualtrics(),
        qualtrics(tag="Q1_1", wording=f"{RATE} - 1"),
        qualtrics(tag="Q1_1", wording=f"Please answer these - {RATE}"),
        qualtrics(["Excellent\n5", "Excellent 5", "Terrible\n1", "5\nSehr gut", None]),
    ],
    ids=range(14),
)
def test_a_qualtrics_export_gives_its_real_responses(container, rows):
    reading = read(container(rows))
    assert_rating(reading)
    assert "marked as a preview, a test or spam" in reading.sentence
    assert not any(private in repr(reading) for private in ("Ann", "ann@", "192.0.2.7"))


def test_qualtrics_headings_in_another_language_and_cut_short():
    rows = qualtrics(header_rows=2)
    rows[1][:5] = ["Anfangsdatum", "Antworttyp", "IP-Adresse", "Antwort-ID", "E-Mail"]
    assert_rating(read(as_csv(rows)))
    rows[0][:4] = ["Start Date", "Status", "IP Address", "Response Id"]
    assert_rating(read(as_csv(rows)))
    assert read(as_csv(older_qualtrics())).answers[PAIRWISE].shares == pytest.approx([1, 0])


def test_numbers_that_may_be_codes_are_refused_or_warned_of():
    assert read(as_csv(qualtrics())).warnings == []
    (warning,) = read(as_csv(qualtrics(statuses=[0]))).warnings
    assert "may be the choices' codes" in warning
    with pytest.raises(InputError, match="codes, which start at 1, and the options of rating start at 0"):
        read(as_csv(qualtrics(statuses=[0])), scale=range(11))
    assert read(as_csv(qualtrics([0, 10], statuses=[0])), scale=range(11)).answers["rating"].shares[0] == 0.5


def surveymonkey(headings, subheadings, answers):
    top = [["Respondent ID", "Collector ID", "Email Address", *headings], ["", "", "", *subheadings]]
    return top + [[9000 + number, 41, "ann@example.com", *cells] for number, cells in enumerate(answers)]


def ticks(options, chosen, mark=None):
    return [(mark or option) if option == chosen else "" for option in options]


LABELS = ["5 - Excellent", "4 - Good", "3 - Fair", "2 - Poor", "1 - Terrible"]


@CONTAINERS
@pytest.mark.parametrize(
    "rows",
    [
        surveymonkey([RATE, MENTION], ["Response"] * 2, [[stars, "Yes"] for stars in STARS]),
        surveymonkey(
            [RATE, "", MENTION],
            ["Response", "Other (please specify)", "Response"],
            [[stars, f"note {stars}", "mentions it"] for stars in STARS],
        ),
        surveymonkey(
            ["Age", "", RATE, "", "", "", "", MENTION, ""],
            [1, 2, 1, 2, 3, 4, 5, "mentions it", "does not"],
            [[1, "", *ticks(range(1, 6), stars), "mentions it", ""] for stars in STARS],
        ),
        surveymonkey(  # Numerical values, which count the choices from the top of the list.
            [RATE, "", "", "", "", MENTION, ""],
            [*LABELS, "No", "Yes"],
            [[*ticks(range(5, 0, -1), stars, 6 - (stars or 0)), "", 2] for stars in STARS],
        ),
        surveymonkey(["About the app", ""], [RATE, MENTION], [[stars, "Yes"] for stars in STARS]),
        surveymonkey([RATE, "", MENTION], ["Response", "Comments", "Response"], [[x, "", "Yes"] for x in STARS]),
        surveymonkey([RATE, "", MENTION], ["Response", "Why?", "Response"], [[x, "No idea", "Yes"] for x in STARS]),
        surveymonkey(
            ["About the app", *[""] * 6],
            [*(f"{RATE} - {label}" for label in LABELS), f"{MENTION} - Yes", f"{MENTION} - No"],
            [[*ticks(range(5, 0, -1), stars), "Yes", ""] for stars in STARS],
        ),
    ],
    ids=["condensed", "comments", "expanded", "numerical", "matrix", "no comments", "reasons", "expanded matrix"],
)
def test_a_surveymonkey_export_gives_its_responses(container, rows):
    reading = read(container(rows))
    assert_rating(reading)
    assert reading.answers[PREVALENCE].shares == pytest.approx([1, 0])


def test_a_code_fence_or_a_dash_is_no_respondent():
    assert_rating(read("```csv\nrespondent,rating\n-,\na,5\nb,5\nc,1\nd,5\ne,\n```\n"))


def test_a_first_respondent_with_no_id_is_not_taken_for_headings():
    assert_rating(read("respondent_id,rating\n,5\nb,5\nc,1\nd,5\ne,\n"))


def test_a_status_that_only_contains_the_word_test_is_a_real_response():
    assert_rating(read(as_csv([["response_id", "status", "rating"], *(["R_1", "latest", stars] for stars in STARS)])))


def test_the_exact_id_wins_over_names_that_are_like_it():
    reading = read(as_csv([["rating_2", "rating", "q2_rating"], *([3, stars, 3] for stars in STARS)]))
    assert_rating(reading)
    assert reading.unknown_questions == ["rating_2", "q2_rating"]


@pytest.mark.parametrize(
    "rows",
    [
        [["Rate our support [Rating]", MENTION], [5, "yes"]],
        [[f"{RATE} [Customer support]", MENTION], [5, "yes"]],
        [["Q1_1", "Q2"], [f"{RATE} - Customer support", MENTION], ['{"ImportId":"QID1"}', ""], [5, "yes"]],
        [
            ["Q1_1", "Q1_2", "Q2"],
            [f"{RATE} - 1", f"{RATE} - 2", MENTION],
            ['{"ImportId":"QID1"}', "", ""],
            [1, 0, "no"],
        ],
        surveymonkey([RATE, MENTION], ["Customer support", "Response"], [[5, "yes"]]),
    ],
    ids=range(5),
)
def test_a_rating_of_something_else_is_not_the_apps(rows):
    reading = read(as_csv(rows))
    assert list(reading.answers) == [PREVALENCE]
    assert reading.unknown_questions


def test_a_grids_row_that_is_no_question_is_named():
    reading = read(as_csv([["Timestamp", "Rate our support [Rating]", MENTION], ["2025/09/01", 5, "yes"]]))
    assert reading.unknown_questions == ["Rate our support [Rating]"]


def test_an_agent_whose_answer_is_nan_gave_none():
    by_agent = {f"Agent {at}": {"rating": stars or float("nan")} for at, stars in enumerate(STARS)}
    assert_rating(read({"agent_extractions": by_agent}))


def test_a_comma_in_a_weight_is_a_decimal_mark_only_where_the_column_shows_it():
    with pytest.raises(InputError, match="line 2: '1,200' may have a thousands separator"):
        read("rating;weight\n1;1,200\n5;800\n")
    assert read("rating;weight\n1;1,200\n5;0,800\n").answers["rating"].shares == pytest.approx([0.6, 0, 0, 0, 0.4])


HINTS = ["1 to 5", "1 = worst, 5 = best", "1-5 stars, 5 being the best", "1 Poor, 2 Fair, 3 Good, 5 Very good"]


@pytest.mark.parametrize(
    "heading",
    [
        *(RATE, f"1. {RATE}", f"Q3 {RATE.upper()}", f"The app [{RATE}]", "q1_rating", f"{RATE} [Row 1]"),
        *(f"{RATE} ({hint})" for hint in HINTS),
    ],
)
def test_a_google_form_is_read_by_its_wordings(heading):
    rows = [["2025/09/01 10:00:00 AM GMT+1", stars, "response", number] for number, stars in enumerate(STARS)]
    reading = read(as_csv([["Timestamp", heading, "Why?", "Why?"], *rows]))
    assert_rating(reading)
    assert reading.unknown_questions == ["Why?"]


@pytest.mark.parametrize("name", ["theme_prevalence__pricing", "themePrevalencePricing", "theme_prevalence.pricing"])
def test_an_id_made_into_an_identifier_names_its_question(name):
    assert read(f"{name}\nyes\nno\nno\nno\n").answers[PREVALENCE].shares == pytest.approx([0.25, 0.75])


def test_a_wording_that_is_only_near_or_fits_two_questions_is_left_out_and_named():
    twins = [question(f"theme_prevalence:{x}", f"Would your review mention {x}?", "ab") for x in ("c+", "c#")]
    headings = ["How would you rate the app's design?", "Would your review mention c#?"]
    reading = read(as_csv([[RATE, *headings], [5, 1, "a"]]), more=twins)
    assert (list(reading.answers), reading.unknown_questions) == (["rating"], headings)


def interviews(name="rating", options=(1, 2, 3, 4, 5)):
    asked = {name: {"question_text": RATE, "question_options": list(options)}}
    agent = {"name": "Ann", "traits": {"rating": 2, "weight": 70}}
    return [
        {"agent": agent, "iteration": 0, "answer": {name: stars}, "question_to_attributes": asked} for stars in STARS
    ]


def edsl_csv(options):
    header = ["answer.q", "agent.rating", "question_text.q_question_text", "question_options.q_question_options"]
    return as_csv([header, *([stars, 2, RATE, options] for stars in STARS)])


EDSL_PREAMBLE = [{"__header__": True, "edsl_class_name": "Results"}, {"n_survey_lines": 1}, {"question_name": "rating"}]
AGENTS = {f"Agent {number}": {"rating": stars} if stars else None for number, stars in enumerate(STARS)}


@pytest.mark.parametrize(
    "content",
    [
        {"data": interviews(), "survey": {"questions": []}, "edsl_class_name": "Results"},
        {"data": interviews("overall", LABELS), "survey": {"questions": []}},
        "\n".join(map(json.dumps, EDSL_PREAMBLE + interviews())),
        {"data": [{"answer.rating": STARS}, {"agent.age": [30] * 5}]},
        edsl_csv(["1", "2", "3", "4", "5"]),
        {"agent_extractions": AGENTS, "world_extraction": {"Room": {"rating": 2}}},
        {"agent_extractions": {name: [each, {"why": "x"}] for name, each in AGENTS.items()}},
        {"agent_extractions": {str(n): [{"question": RATE, "answer": stars}] for n, stars in enumerate(STARS)}},
        {"agent_extractions": {str(n): {"rating": {"answer": stars, "why": "x"}} for n, stars in enumerate(STARS)}},
        {"agent_extractions": {}, "world_extraction": {"Room": AGENTS}},
        {"agent_extractions": {}, "world_extraction": {"Room": {"agents": list(AGENTS.values())}}},
        AGENTS,
        list(AGENTS.values()),
        [[{"rating": stars}, {PREVALENCE: "yes"}] for stars in STARS],
        [[{"rating": stars} for stars in STARS[:3]], [{"rating": stars} for stars in STARS[3:]]],
        [{"profile": {"platform": "ios"}, "answers": {"rating": stars}} for stars in STARS],
        {"data": interviews(options=[*LABELS, "Other", "I would not leave a review"])},
        {"agent_extractions": AGENTS | {"Agent 4": {"rating": "unknown"}}},
        {"agent_extractions": AGENTS | {"Agent 4": {"rating": "Not mentioned"}}},
    ],
    ids=range(19),
)
def test_a_simulators_results_give_a_respondent_for_each_agent(content):
    assert_rating(read(content))


@pytest.mark.parametrize(
    "content", [{"data": interviews()}, as_csv([["answer.rating", "agent.weight"], *zip(STARS, range(5), strict=True)])]
)
def test_an_agents_weight_trait_is_not_used_and_a_warning_says_how_to_weight(content):
    reading = read(content)
    assert_rating(reading)
    (warning,) = reading.warnings
    assert "rename the column agent.weight to weight" in warning


@pytest.mark.parametrize(
    "hint",
    ["1 = best, 5 = worst", "1 to 10", "1-4", "0 to 5", "out of 10", "1-5, best to worst", "best = 1, worst = 5"],
)
def test_a_hint_for_another_scale_is_refused(hint):
    heading = f"{RATE} ({hint})"
    long_form = [["respondent", "question", "answer"], ["a", heading, 4]]
    for rows in ([[heading], [4]], long_form, qualtrics(tag="rating", wording=f"Your stars ({hint})")):
        with pytest.raises(InputError, match=f"rating was asked with the hint '{hint}'"):
            read(as_csv(rows))


@pytest.mark.parametrize(
    ("written", "stars"),
    [
        ("5 - Excellent", 5),
        ("Excellent (5)", 5),
        ("2 (Fair)", 2),
        ("4=Gut", 4),
        ("1. Not at all satisfied", 1),
        ("2 Slightly satisfied", 2),
        ("2 - Slightly likely", 2),
        ("1 - I don't like it", 1),
        ("5 - No complaints", 5),
        ("3 Neither good nor bad", 3),
        ("Very poor - 1", 1),
        ("5 - Well above average", 5),
        ("2 stars – Poor", 2),
        ("1 star", 1),
        ("Four stars", 4),
        ("4 out of 5", 4),
        ("4 stars (4)", 4),
        ("★★★☆☆", 3),
        ("⭐️⭐️", 2),
        ("3점", 3),
    ],
)
def test_a_labelled_rating_is_its_number(written, stars):
    assert read([{"rating": written}]).answers["rating"].shares.index(1) == stars - 1


def test_options_in_words_may_have_codes_and_labels_and_not_knowing_is_no_answer():
    rows = [
        ["rating", PREVALENCE, PAIRWISE],
        ["6 - Not applicable", "2 - No (does not)", "Prices, fees or subscriptions"],
        ["5", "Don't know", "pricing (2)"],
    ]
    answers = read(as_csv(rows)).answers
    assert [(each.shares[-1], each.abstained_weight) for each in answers.values()] == [(1, 0.5), (1, 0.5), (1, 0)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("rating\n1 - Excellent\n", "contradicts its number"),
        ("rating\n1 - Strongly like\n", "contradicts its number"),
        ("rating\n5 - Useless\n", "contradicts its number"),
        ("rating\n4 - Poor\n", "contradicts its number"),
        ("rating\nTerrible (5)\n", "contradicts its number"),
        ("rating\n5 - Neutral\n", "contradicts its number"),
        ("rating\n5 - Not good\n", "contradicts its number"),
        ("rating\n5 stars (1)\n", "more than one number"),
        ("rating\n1 - ★★★★★\n", "more than one number"),
        ("rating\n4.5\n", "more than one number"),
        ("rating\n3 - Not sure\n", "both a rating and no answer"),
        ("rating\n4/10\n", "is not an option"),
        ("rating\n3 or more\n", "is not an option"),
        ("rating\nExcellent\n", "use one of 1, 2, 3, 4, 5"),
        (f"{PREVALENCE}\nYes (does not)\n", "is not an option"),
        (as_csv(qualtrics([1, 2], [0], wording=MENTION)), "line 4: '1' is not an option .* export the choices' text"),
        (as_csv(qualtrics([4, 8], [0])), "line 5: '8' is not an option .* export the choices' text"),
        (as_csv(qualtrics(tag="rating", wording=MENTION)), "named for rating with the wording of theme_prevalence"),
        (as_csv(qualtrics(statuses=["Survey Preview"])), "a preview, a test or spam, as every response is"),
        (
            as_csv(surveymonkey([RATE, *[""] * 4], range(1, 6), [[1, 2, "", "", ""]])),
            "line 3: rating is answered twice",
        ),
        (as_csv(surveymonkey([RATE, "", ""], [1, 2, 3], [[1, "", ""]])), "without the option 4, so on another scale"),
        ({"data": interviews(options=range(1, 11))}, "were offered: '6' is not an option"),
        (edsl_csv([1, 2, 3, 4, 5, 6, 7]), "were offered: '6' is not an option"),
        ({"agent_extractions": {"Ann": [{"rating": 4}, {"rating": 5}]}}, "answered twice"),
        ("respondent,rating\na,1\nb,2\nTotal,3\n", "line 4: it is a row of totals"),
        (as_csv(surveymonkey([RATE, "", MENTION], ["", 2, "Response"], [["", 2, "no"]])), "do not line up"),
        ("rating,rating\n4,5\n", "answered twice"),
        ("rating,weight,weight\n4,1,2\n", "two of its columns are called 'weight'"),
    ],
    ids=range(28),
)
def test_what_could_give_a_wrong_score_is_refused_with_its_cause(content, words):
    with pytest.raises(InputError, match=words):
        read(content)
