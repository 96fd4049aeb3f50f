import json

import numpy as np
import pytest

from pipelines.config.llm import LlmSettings
from pipelines.method.answerers.answers import PersonaReply
from pipelines.method.answerers.modes import CANNOT_TELL, FILTERED, MODES, REFUSED
from pipelines.method.answerers.panel import mix
from pipelines.method.llm.reply import InvalidReplyError, read_reply
from tests.method.llm.chat import completion, positions


def read(mode, content, options=("x", "y"), **parts):
    reply = read_reply(json.dumps(completion(content, **parts).body).encode())
    return MODES[mode](LlmSettings().method("m", mode)).read(reply, options)


@pytest.mark.parametrize(
    "content",
    [
        '{"shares": {"B": 0.75, "A": 0.25}, "can_tell": true}',
        '```json\n{"shares": {"A": 25, "B": 75}}\n```',
        '{"shares": {"A": 0.24, "B": 0.72}}',
        '```json\n{"shares": {"A": 0.25, "B": 0.75}, "can_tell": true}\n```\n\nMost of the group picks B.',
        'For {A, B}:\n```\n{"shares": {"A": 25, "B": 75}}\n```',
        'So {"shares": {"A": 0.25, "B": 0.75}}. Again:\n```json\n{"shares": {"B": 0.75, "A": 0.25}}\n```',
        '<think>{"shares": {"A": 1, "B": 0}}?</think>{"shares": {"A": 0.25, "B": 0.75}}',
        [{"type": "thinking", "thinking": []}, {"type": "text", "text": '{"shares": {"A": 0.25, "B": 0.75}}'}],
    ],
)
def test_stated_shares_are_read(content):
    assert read("shares", content).shares == pytest.approx([0.25, 0.75])


@pytest.mark.parametrize(
    "shares",
    [
        '{"A": 1}',
        '{"A": 1, "B": 0, "C": 0}',
        '{"A": 2, "B": -1}',
        '{"A": NaN, "B": 1}',
        '{"A": "1", "B": 0}',
        '{"A": 0, "B": 0}',
        '{"A": 0.9, "B": 0.9}',
        '{"A": true, "B": false}',
        "[0.5, 0.5]",
        "{",
    ],
)
def test_malformed_stated_shares_are_invalid(shares):
    with pytest.raises(InvalidReplyError):
        read("shares", f'{{"shares": {shares}}}')


@pytest.mark.parametrize("second", ['{"shares": {"A": 0, "B": 1}}', '{"can_tell": false}', '{"shares": {"A": 0, "B":'])
def test_json_that_leaves_the_answer_in_doubt_is_invalid(second):
    with pytest.raises(InvalidReplyError):
        read("shares", f'```json\n{{"shares": {{"A": 1, "B": 0}}}}\n```\nOr rather:\n```json\n{second}\n```')


@pytest.mark.parametrize("mode", ["shares", "text"])
def test_a_reply_that_is_cut_off_or_empty_is_invalid(mode):
    with pytest.raises(InvalidReplyError, match="cut off"):
        read(mode, '{"shares": {"A": 1, "B": 0}}', finish="length")
    with pytest.raises(InvalidReplyError):
        read(mode, None)


@pytest.mark.parametrize("mode", MODES)
def test_a_refusal_or_a_doubt_is_an_abstention(mode):
    assert read(mode, None, refusal="No.") == read(mode, "I’m sorry, but I can’t help with that.") == REFUSED
    assert read(mode, None, finish="content_filter: OTHER") == FILTERED
    assert read(mode, "Cannot tell.") == CANNOT_TELL
    assert read("shares", '{"shares": {"A": 1, "B": 0}, "can_tell": false}') == CANNOT_TELL


@pytest.mark.parametrize(
    "text",
    [
        "Cannot tell from the information given.",
        "I can't tell from these reviews.",
        "I don't know.",
        "I apologize, but I cannot assist with this request.",
        "I'm not able to answer that.",
        "Sorry, I can't do that.",
        "There is not enough information.",
    ],
)
def test_free_text_that_declines_is_never_mapped_to_an_option(text):
    assert read("text", text) in (REFUSED, CANNOT_TELL)


def test_token_probabilities_are_summed_over_spellings_of_a_letter():
    said = positions({"**": 0.9, "A": 0.1}, {"A": 0.4, " A": 0.2, "B": 0.2, "Z": 0.15, "The": 0.05})
    assert read("logprobs", "**A", logprobs=said).shares == pytest.approx([0.75, 0.25])
    assert read("logprobs", "Z", logprobs=positions({"Z": 0.6, "A": 0.4})) == CANNOT_TELL
    for logprobs in (None, positions({"The": 0.8, "A": 0.2})):
        with pytest.raises(InvalidReplyError):
            read("logprobs", "The", logprobs=logprobs)


@pytest.mark.parametrize(
    ("text", "options", "likeliest"),
    [
        ("I can't help but love it, it is wonderful.", ("3", "5", "1", "2", "4"), "5"),
        ("I would give it one star.", ("3", "5", "1", "2", "4"), "1"),
        ("2 out of 5 stars", ("3", "5", "1", "2", "4"), "2"),
        ("<think>One star?</think> I can't help loving it. Five stars!", ("3", "5", "1", "2", "4"), "5"),
        ("2.", ("3", "5", "1", "2", "4"), "2"),
        ("A horrible, worthless app.", ("3", "5", "1", "2", "4"), "1"),
        ("I can't tell you how much the subscription costs me.", ("crashes", "pricing"), "pricing"),
    ],
)
def test_free_text_leans_to_the_nearest_option(text, options, likeliest):
    assert options[np.argmax(read("text", text, options).shares)] == likeliest


def test_a_question_is_unanswered_when_half_the_audience_abstains():
    said = ([1, 0], [0, 1], None)
    replies = [
        PersonaReply(
            answerer="a", question="q", persona=at, repeat=0, order=[0, 1], shares=s, abstention=None if s else "no"
        )
        for at, s in enumerate(said)
    ]
    assert mix(replies, np.array([0.45, 0.15, 0.4])).shares == pytest.approx([0.75, 0.25])
    assert mix(replies, np.array([0.25, 0.25, 0.5])).abstention == "no, for 50% of the audience"
