import numpy as np
import pytest

from pipelines.method.answerers.open_questions.engine import answer_openly
from pipelines.method.answerers.open_questions.evidence import find_evidence
from pipelines.method.answerers.personas import build_personas
from pipelines.method.labels.codebook import build_codebook
from pipelines.method.questions.family import OpenQuestion
from pipelines.store.store import Store
from tests.builders import load, method, reviews, sides

STARS = "1|2|3|4|5"
YES_NO = "Yes|No"
AGREE = "Strongly disagree|Disagree|Neutral|Agree|Strongly agree"
GROUPS = (
    (60, 100, 1, "Far too many ads", "android"),
    (30, 100, 2, "It crashes, and the ads are awful", "android"),
    (10, 100, 3, "The calendar is there", "android"),
    (40, 100, 4, "Lovely widget, but it is too expensive", "ios"),
    (10, 100, 5, "It is not expensive at all", "ios"),
    (50, 100, 5, "Great for my sleep, better than Headspace. No crashes", "ios"),
)


def question(text, options):
    return OpenQuestion(id="q", text=text, options=tuple(options.split("|")))


class Audience:
    def __init__(self, store, *groups, patterns=None):
        chosen = method(themes={"discover": 0, "patterns": patterns or {}}, features={"discover": 0})
        load(store, reviews(*groups, (40, 0, 1, "Held out: the zebra is awful")), "lumen")
        self.training = sides(store, chosen, "lumen").training
        self.codebook = build_codebook(self.training, chosen)
        self.personas = build_personas(self.training, self.codebook, 3)

    def evidence(self, text, options):
        return find_evidence([question(text, options)], self.codebook, self.training)[0]

    def answer(self, evidence):
        return answer_openly(evidence, self.personas.timeline(self.training, 90), self.personas)

    def ask(self, text, options):
        return self.answer(self.evidence(text, options)).answer


@pytest.fixture(scope="module")
def audience(tmp_path_factory):
    folder = tmp_path_factory.mktemp("open")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return Audience(Store(folder / "store"), *GROUPS)


ANSWERABLE = [
    ("How would you rate the app?", STARS, [60, 30, 10, 40, 60], "rating"),
    ("Rate Lumen from 1 (best) to 5 (worst)", STARS, [60, 40, 10, 30, 60], "rating"),
    ("Rate the app (1 = excellent, 5 = poor)", STARS, [60, 40, 10, 30, 60], "rating"),
    ("Rate the app", "1 = Excellent|2|3|4|5 = Poor", [60, 40, 10, 30, 60], "rating"),
    ("How annoying is the app?", STARS, [60, 40, 10, 30, 60], "rating"),
    ("How was your experience?", "Bad|Not bad|Good", [90, 10, 100], "rating"),
    ("How satisfied are you with Lumen?", "Satisfied|Dissatisfied|Don't know", [105, 95, 0], "rating"),
    ("Would you recommend it to a friend?", "Yes, definitely|No, not at all", [105, 95], "rating"),
    ("I would not recommend this app.", AGREE, [60, 40, 10, 30, 60], "rating"),
    ("How would you rate the iPhone app?", STARS, [0, 0, 0, 40, 60], "platform"),
    ("How would you rate the ads?", "Poor|Fair|Good|Excellent", [90, 0, 0, 0], "theme_rating"),
    ("How would you rate the calendar?", STARS, [0, 0, 10, 0, 0], "theme_rating"),
    ("Do you like the widget?", YES_NO, [40, 0], "feature_sentiment"),
    ("The app is too expensive", "Agree|Disagree", [40, 10], "feature_sentiment"),
    ("The app is not expensive", "Agree|Disagree", [10, 40], "feature_sentiment"),
    ("How would you rate the price?", "Cheap|Expensive", [10, 40], "feature_sentiment"),
    ("Would your review mention adverts?", YES_NO, [90, 110], "theme_prevalence"),
    ("Would your review mention ads?", "does not|mentions it", [110, 90], "theme_prevalence"),
    ("What is your biggest problem?", "Too many ads|Crashes|Price|Other", [75, 15, 0, 0], "pairwise"),
    ("What do you like most about the app?", "Widget|Ads|Calendar", [40, 0, 0], "pairwise"),
    ("Which would you talk about, ads or crashes?", "ads|crashes", [75, 65], "pairwise"),
    ("Would your review mention the calendar?", YES_NO, [10, 190], "theme_prevalence"),
    ("Why do people give us two stars?", "adverts|it keeps crashing", [15, 15], "pairwise"),
    ("What do people like least?", "adverts|the widget", [90, 0], "pairwise"),
    ("What don't people like?", "adverts|the widget", [90, 0], "pairwise"),
    ("What do iPhone users love?", "sleep|the widget", [50, 40], "pairwise"),
    ("What do Android users love?", "sleep|the widget", [0, 0], "pairwise"),
    ("What do people dislike about the crashes?", "ads|price", [30, 0], "pairwise"),
    ("What drives 1-2 star reviews?", "adverts|it keeps crashing", [75, 15], "pairwise"),
    ("What do people complain about, apart from crashes?", "adverts|price", [60, 0], "pairwise"),
    ("Which is the bigger issue, adverts or the calendar widget?", "adverts|the calendar widget", [90, 0], "pairwise"),
    ("Is the app crash-free?", YES_NO, [50, 30], "feature_sentiment"),
    ("Do people hate the ads?", YES_NO, [90, 0], "feature_sentiment"),
    ("How do people feel about the ads?", "positive|negative", [0, 90], "feature_sentiment"),
    ("Is it worth the money?", "Yes, it is worth it|No, too expensive", [10, 40], "feature_sentiment"),
    ("Is the app useful?", YES_NO, [105, 95], "rating"),
]


@pytest.mark.parametrize(("text", "options", "counts", "family"), ANSWERABLE)
def test_reviews_vote_as_a_reader_would_count_them_in_any_option_order(audience, text, options, counts, family):
    evidence = audience.evidence(text, options)
    backwards = audience.evidence(text, "|".join(reversed(options.split("|"))))
    assert evidence.votes.sum(axis=0) == pytest.approx(counts)
    assert evidence.votes.sum(axis=1) == pytest.approx(1)
    assert evidence.family == family
    assert np.array_equal(backwards.positions, evidence.positions)
    assert np.array_equal(backwards.votes[:, ::-1], evidence.votes)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("How old are you?", "18-24|25-34|35+"),
        ("How many times a week do you open the app?", STARS),
        ("How often do you recommend the app?", STARS),
        ("Do you use the widget?", YES_NO),
        ("Did you rate the app?", YES_NO),
        ("Would you like a widget?", YES_NO),
        ("Would the widget be useful?", YES_NO),
        ("Don't you like the app?", YES_NO),
        ("Is the app better than Headspace?", YES_NO),
        ("If the price doubled, would you recommend the app?", YES_NO),
        ("What do you like about the app? — Widget", YES_NO),
        ("How would you rate your sleep?", STARS),
        ("How would you rate the Headspace app?", STARS),
        ("How expensive is it?", "Very cheap|Cheap|Expensive|Very expensive"),
        ("What do happy customers complain about?", "ads|price"),
        ("What is your favourite cuisine?", "Indian|Chinese"),
        ("What do people like best?", "under 5|5 to 10|over 10"),
        ("How happy are you?", STARS),
        ("How important is the widget?", STARS),
        ("How likely are you to use the app?", "Likely|Unlikely"),
        ("Rate the app", "1 = Never|2|3|4|5 = Always"),
        ("What is your biggest problem?", "ads|adverts"),
        ("What is the least common complaint?", "ads|price"),
        ("What do people complain about least?", "ads|price"),
        ("What did people complain about in 2018?", "ads|price"),
        ("Which will be most popular next year?", "widget|calendar"),
        ("Is the widget getting better?", YES_NO),
        ("What do people complain about?", "too many ads|not enough ads"),
        ("What do people love?", "no fees abroad|high fees"),
        ("Which do you use?", "widget|calendar"),
        ("", "|"),
    ],
)
def test_the_engine_abstains_where_reviews_do_not_answer(audience, text, options):
    evidence = audience.evidence(text, options)
    said = audience.answer(evidence)
    assert (evidence.votes, evidence.family, said.answer.shares) == (None, None, None)
    assert said.answer.abstention == evidence.reading
    assert all(persona.answer.shares is None for persona in said.by_persona)


def test_too_few_reviews_are_counted_in_the_reason(audience):
    assert "10 found, 30 needed" in audience.ask("How would you rate the calendar?", STARS).abstention


def test_a_subject_that_no_review_has_gets_no_votes(audience):
    assert "0 found" in audience.ask("What is the biggest problem facing the country?", "ads|price").abstention
    assert "0 found" in audience.ask("Do people like the zebra?", YES_NO).abstention, "it is only in hidden reviews"


def test_an_option_that_nobody_mentions_gets_a_small_share(audience):
    ads, parking, other = audience.ask("What is your biggest problem?", "ads|parking|Other").shares
    assert (ads > 0.9, 0 < parking < 0.1, other) == (True, True, 0)


def test_words_that_played_no_part_are_named(audience):
    assert "No use was made of “last month”" in audience.evidence("What went wrong last month?", "ads|price").reading
    assert "made of “business”" in audience.evidence("What do business users complain about?", "ads|price").reading


def test_a_question_that_cannot_be_answered_still_has_its_reviews_to_quote(audience):
    related = audience.evidence("Do you use the widget?", YES_NO)
    assert audience.training.take(related.positions).texts().str.contains("widget").to_list() == [True] * 40
    assert sum(persona.weight for persona in audience.answer(related).by_persona) == pytest.approx(1)

    unrelated = audience.evidence("Do you swim in hot weather?", YES_NO)
    assert not len(unrelated.positions)
    assert [persona.weight for persona in audience.answer(unrelated).by_persona] == [0] * len(
        audience.personas.personas
    )


def test_other_questions_change_nothing(audience):
    questions = [question(text, options) for text, options, *_ in ANSWERABLE]
    for asked, together in zip(questions, find_evidence(questions, audience.codebook, audience.training), strict=True):
        (alone,) = find_evidence([asked], audience.codebook, audience.training)
        np.testing.assert_equal(
            (alone.positions, alone.votes, alone.reading), (together.positions, together.votes, together.reading)
        )


def test_the_answer_is_the_mixture_of_the_personas(audience):
    evidence = audience.evidence("How satisfied are you?", "Dissatisfied|Neutral|Satisfied|Not sure")
    personas = build_personas(audience.training, audience.codebook, 2)  # A third would be too small to answer.
    said = answer_openly(evidence, personas.timeline(audience.training, 90), personas)
    mixture = sum(persona.weight * np.array(persona.answer.shares) for persona in said.by_persona)
    assert said.answer.shares == pytest.approx(mixture)
    assert said.answer.shares == pytest.approx([0.45, 0.05, 0.5, 0], abs=0.01)
    assert said.answer.shares[-1] == 0
    assert sum(persona.reviews for persona in said.by_persona) == 200


def test_recent_reviews_count_for_more(store):
    audience = Audience(store, (200, 900, 5, "Good"), (200, 91, 1, "Bad"))
    assert audience.ask("Would you recommend the app?", YES_NO).shares[1] > 0.7


def test_korean_options_are_found_with_their_particles(store):
    audience = Audience(
        store, (30, 100, 1, "광고가너무 많아요"), (10, 100, 2, "자막이 안 나와요"), (20, 100, 5, "자막을 잘 봐요")
    )
    evidence = audience.evidence("이 앱에서 가장 불편한 점은 무엇인가요?", "광고|자막|기타")
    assert evidence.votes.sum(axis=0).tolist() == [30, 10, 0]
    assert audience.ask("가장 좋아하는 음식은?", "광고|자막").shares is None


PROBLEM = "What is the biggest problem?"
COMPLAINTS = (
    (300, 100, 1, "The price is silly"),
    (200, 100, 1, "Full of bugs"),
    (12, 100, 2, "The glitches are endless"),
    (10, 100, 2, "Crashing all day"),
    (12, 100, 1, "It forgets things"),
    (60, 100, 1, "The memory is gone"),
    (90, 100, 2, "She can never remember my name"),
    (6, 100, 1, "The forgetfulness is sad"),
    (12, 100, 2, "Scripted from start to end"),
    (5, 100, 2, "The censorship is new"),
    (14, 100, 2, "The luggage is lost"),
    (80, 100, 2, "My bag is lost"),
    (40, 100, 2, "The avatar is ugly"),
    (6, 100, 2, "Customer support was rude"),
    (40, 100, 2, "It gave me no emotional support"),
    (60, 100, 1, "My parcel was late"),
    (20, 100, 1, "The refund was late"),
    (250, 100, 1, "No refund for me"),
    (20, 100, 1, "Only bots here"),
    (300, 100, 5, "Lovely"),
)


@pytest.fixture(scope="module")
def critics(tmp_path_factory):
    folder = tmp_path_factory.mktemp("critics")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return Audience(Store(folder / "store"), *COMPLAINTS)


@pytest.mark.parametrize(
    ("option", "count"),
    [
        ("it forgets things", 168),
        ("bad memory", 162),
        ("bugs", 212),
        ("crashes", 10),
        ("it costs too much", 300),
        ("exorbitant prices", 300),
        ("the avatar and crashes", 50),
        ("late", 80),
        ("pots", 0),
        ("nobody in support", 46),
        ("[(*", 0),
    ],
)
def test_an_option_finds_the_reviews_that_mean_it(critics, option, count):
    assert critics.evidence(PROBLEM, f"{option}|scripted").votes.sum(axis=0).tolist() == [count, 12]


def test_options_that_share_a_word_are_told_apart_by_their_others(critics):
    evidence = critics.evidence(PROBLEM, "late parcels|late refunds")
    assert evidence.votes.sum(axis=0).tolist() == [60, 20]


def test_a_broad_option_gets_what_a_narrow_one_leaves(critics):
    assert critics.evidence(PROBLEM, "refunds|late refunds").votes.sum(axis=0).tolist() == [250, 20]


def test_a_word_that_another_option_names_is_no_synonym(critics):
    evidence = critics.evidence(PROBLEM, "memory|it forgets")
    assert np.count_nonzero(evidence.votes, axis=0).tolist() == [60 + 90, 12 + 6 + 90], "both find “remember”"


def test_an_option_is_counted_once_it_is_defined_as_a_theme(store):
    audience = Audience(store, *COMPLAINTS, patterns={"forgetting": "forget|memory|remember"})
    assert audience.evidence(PROBLEM, "price|forgetting|bugs").votes.sum(axis=0).tolist() == [300, 168, 212]


@pytest.mark.parametrize("text", ["", "👍"])
def test_reviews_without_words_give_an_abstention(store, text):
    audience = Audience(store, (60, 100, 1, text))
    assert audience.ask("Do you like the calendar?", YES_NO).shares is None
    assert audience.ask(PROBLEM, "price|calendar").shares is None
