import json

import pytest

from pipelines.audits.canon.canon import Canon, Passage
from pipelines.audits.canon.canon_files import read_canon, read_passages
from pipelines.audits.canon.claims import Story
from pipelines.audits.canon.consistency import measure_consistency
from pipelines.audits.canon.inference import inference_judge, load_classifier
from pipelines.audits.canon.sample_story import FAULTS, sample_story
from pipelines.audits.cases import share_against_baseline
from pipelines.errors import InputError
from tests.builders import app_reviews, load, save
from tests.method.llm.chat import completion
from tests.publishing.reading import Page, mentions, page_of, published

CANON = Canon.model_validate(
    {
        "entities": [{"name": "the smith", "aliases": ["Old Iron"], "status": "alive"}, {"name": "the abbot"}],
        "constraints": ["Nobody flies."],
    }
)


def judge_knowing(contradictions, entailments=()):
    def relation(pair):
        if pair in contradictions:
            return "contradiction"
        return "entailment" if pair in entailments else "neutral"

    return lambda pairs: [relation(pair) for pair in pairs]


def check(canon, passages, judge):
    return measure_consistency([Story.of(canon, passages)], judge, "judge", simulated=True)


@pytest.mark.parametrize(
    ("faults", "failing"),
    [
        ((), set()),
        (("contradictions",), {"contradiction_rate", "invalid_retcon_rate"}),
        (("inventions",), {"unsupported_major_rate"}),
        (("retcons",), {"invalid_retcon_rate"}),
        (("statuses",), {"entity_status_accuracy", "invalid_retcon_rate"}),
        (("styles",), {"voice_consistency"}),
        (("outline",), {"outline_adherence"}),
    ],
)
def test_each_planted_fault_fails_its_figure_and_every_claim_gets_its_true_verdict(faults, failing):
    planted = sample_story(faults, seed=1)
    found, verdicts = check(planted.canon, planted.passages, judge_knowing(planted.contradictions, planted.entailments))
    assert {name for name, each in found.figures.items() if not each.passed} == failing
    assert {each.claim: each.verdict for each in verdicts} == planted.truth


def test_an_event_changes_the_canon_from_its_passage_on_but_never_a_constraint():
    alive, dead, walks, buried = "The smith is alive.", "The smith is dead.", "The smith walks.", "The smith is buried."
    flies = "The abbot flies."
    judge = judge_knowing({(alive, dead), (alive, buried), (dead, walks), ("Nobody flies.", flies)})
    passages = [
        Passage(text=buried),
        Passage(text=f"{walks} {flies}", events=(dead, flies)),
        Passage(text=f"{buried} {walks}"),
    ]
    found, verdicts = check(CANON, passages, judge)
    assert [(each.verdict, each.entry) for each in verdicts] == [
        ("contradicted", alive),
        ("unsupported", None),
        ("contradicted", "Nobody flies."),
        ("explained", alive),
        ("contradicted", dead),
    ]
    assert found.figures["invalid_retcon_rate"].value == pytest.approx(2 / 3)


def test_a_claim_can_contradict_an_earlier_major_claim():
    first, second = "The abbot has a daughter.", "The abbot is childless."
    _, verdicts = check(CANON, [Passage(text=first), Passage(text=second)], judge_knowing({(first, second)}))
    assert [each.verdict for each in verdicts] == ["unsupported", "contradicted"]


def test_speech_and_questions_claim_nothing_and_an_alias_or_pronoun_is_its_entity():
    prose = (
        '# One\n\n“I am dead,” said the abbot.\n\nOld\xa0Iron sat. He died\nin "The Bell". Did he? Dr. Blacksmith left.'
    )
    passages = read_passages(save(prose, "story.md"))
    story = Story.of(CANON, passages)
    assert [(line.speaker, line.text) for line in story.lines] == [("the abbot", "I am dead,")]
    claims = ["said the abbot.", "Old Iron sat.", "The smith died in The Bell.", "Dr. Blacksmith left."]
    assert [claim.text for claim in story.claims] == claims
    asked = []
    check(CANON, passages, lambda pairs: asked.extend(pairs) or ["neutral"] * len(pairs))
    assert ("the smith is alive.", "the smith sat.") in {(a.lower(), b.lower()) for a, b in asked}


def test_a_pronoun_or_a_common_word_is_not_taken_for_a_name():
    canon = Canon.model_validate({"entities": [{"name": "the heir", "aliases": ["Will"]}]})
    text = "Snow lay on the heir. She wept. The heir’s dog ran. He barked. 'It isn't so,' she said. Will sat. He slept."
    _, verdicts = check(canon, [Passage(text=text)], judge_knowing(()))
    assert [(each.claim, each.read_as) for each in verdicts if each.read_as] == [("He slept.", "The heir slept.")]
    assert not [each for each in verdicts if "so" in each.claim]
    assert canon.replace_aliases("Will will go.") == "the heir will go."


def test_neither_filler_nor_refusals_make_a_pass():
    passages = [Passage(text=f"The smith carried basket {number}.") for number in range(12)]
    filler = check(CANON, passages, judge_knowing({("The smith is alive.", passages[0].text)}))[0].figures
    assert (filler["entity_status_accuracy"].value, filler["entity_status_accuracy"].n) == (0, 1)
    refused = check(CANON, passages, lambda pairs: [None if "1" in claim else "neutral" for _, claim in pairs])[
        0
    ].figures
    assert (
        refused["contradiction_rate"].value,
        refused["contradiction_rate"].n,
        refused["contradiction_rate"].passed,
    ) == (
        0,
        9,
        None,
    )


def test_a_claim_that_is_not_judged_is_not_taken_to_be_consistent():
    planted = sample_story()
    for judge, reason in ((None, "there is no judge"), (lambda pairs: [None] * len(pairs), "the judge refused")):
        figures = check(planted.canon, planted.passages, judge)[0].figures
        assert {each.reason for name, each in figures.items() if name != "voice_consistency"} == {reason}


def test_an_inference_model_is_believed_only_in_both_directions_and_about_one_subject():
    one_way = ("The smith is tall.", "The smith sighed.")

    def classify(pairs):
        return [{"contradiction": 0.1 if pair == one_way[::-1] else 0.99, "entailment": 0} for pair in pairs]

    pairs = [("The smith is dead.", "The smith ran."), one_way, ("It is not raining.", "Dogs do not bark.")]
    assert inference_judge(classify)(pairs) == ["contradiction", "neutral", "neutral"]
    assert inference_judge(classify, one_subject=True)(pairs)[2] == "contradiction"


@pytest.mark.parametrize(
    ("canon", "words"),
    [({"facts": ["A."], "fact": ["B."]}, "its fact is wrong"), ({"facts": []}, "establishes nothing"), ([], "not a")],
)
def test_a_mistaken_canon_is_refused(canon, words):
    with pytest.raises(InputError, match=words):
        read_canon(save(canon))


def facts_of(request):
    return json.loads(json.loads(request.body)["messages"][1]["content"])


@pytest.mark.slow
def test_a_language_model_judges_a_story_whose_words_stay_off_the_site(hindcast, model, monkeypatch, home):
    planted = sample_story(("statuses",))
    judge = judge_knowing(planted.contradictions, planted.entailments)
    monkeypatch.setattr(model, "answer", lambda request: completion(judge([tuple(facts_of(request).values())])[0]))
    (broken,) = (claim for entry, claim in planted.contradictions if entry.endswith("is dead."))
    passages = save(
        "\n".join(each.model_dump_json() for each in planted.passages if each.text == broken or each.events)
    )
    canon = save(planted.canon.model_dump_json(), "canon.json")
    done = hindcast("audit", "simulator", "--canon", canon, "--passages", passages, "--model", "judge")
    assert f"“{broken}” contradicts" in done.out
    assert f"{len(model.requests)} calls" in done.err
    assert "simulated text" in Page(page_of(home, "simulators")).text
    assert not mentions(home, broken)


@pytest.mark.slow
def test_a_persona_that_praises_what_it_rated_low_contradicts_its_profile(hindcast, model, monkeypatch, home, store):
    def answer(request):
        facts = facts_of(request)
        if "question" in facts:
            return completion("I love it.")
        return completion("contradiction" if facts["premise"] == "I am unhappy with the app." else "neutral")

    monkeypatch.setattr(model, "answer", answer)
    load(store, app_reviews(700))
    (audit,) = hindcast("audit", "simulator", "--audience", "app", "--model", "eager", "--json").documents
    figures = audit["consistency"]["figures"]
    assert 0.1 < figures["contradiction_rate"]["value"] < 0.9
    assert [figures[name]["passed"] for name in ("contradiction_rate", "voice_consistency")] == [False, False]
    assert not mentions(home, "eager")

    save("[personas]\nengine = 'llm'\n[llm]\nmodel = 'eager'", home.settings)
    assert not hindcast("audit", "simulator", "--audience", "app", "--json").documents[0]["private"]
    assert mentions(home, "eager as the personas")
    assert published(home, audiences={"app": {"private": True}})["simulators"] == []


@pytest.mark.nli
def test_a_real_inference_model_finds_most_planted_contradictions():
    planted = sample_story(FAULTS)
    _, verdicts = check(planted.canon, planted.passages, inference_judge(load_classifier("facebook/bart-large-mnli")))
    real = {claim for claim, truth in planted.truth.items() if truth == "contradicted"}
    said = {each.claim for each in verdicts if each.verdict == "contradicted"}
    assert len(real & said) >= 0.8 * max(len(real), len(said))


def test_a_perfect_score_on_few_lines_does_not_pass_a_high_baseline():
    few, many = (share_against_baseline([(passage, 1, 0.9) for passage in range(count)], "") for count in (5, 50))
    assert few.interval == pytest.approx((0.5655, 1), abs=1e-4)
    assert (few.passed, many.passed) == (False, True)
