"""What providers bill, filter and refuse, each in its own shape."""

import threading

import pytest

from pipelines.config.llm import LlmSettings
from pipelines.errors import EndpointError, ModelError
from pipelines.method.llm.endpoint import CallError, Fault
from pipelines.method.llm.retrying import Retrier, StoppedError
from pipelines.resources.language_model import LanguageModel
from tests.method.llm.calling import FakeClock, requests
from tests.method.llm.chat import KEY, completion, failure, prompt
from tests.method.llm.providers import (
    FILTERED,
    REJECTED,
    USED_UP,
    gemini_error,
    gemini_quota,
    openai_error,
    openrouter_error,
    with_usage,
)

REASONING = {"completion_tokens_details": {"reasoning_tokens": 390}}
BUSY = gemini_error(429, "RESOURCE_EXHAUSTED", "Resource exhausted. Please try again later.")


@pytest.mark.parametrize(
    "usage",
    [
        pytest.param({"completion_tokens": 10, "total_tokens": 500}, id="Gemini"),
        pytest.param({"total_tokens": 500}, id="Gemini, with thoughts alone"),
        pytest.param({"completion_tokens": 400, "total_tokens": 500} | REASONING, id="OpenAI"),
        pytest.param({"completion_tokens": 10, "total_tokens": 500} | REASONING, id="xAI"),
        pytest.param({"completion_tokens": 10, "total_tokens": 110} | REASONING, id="in no total"),
    ],
)
def test_reasoning_counts_once_against_the_budget_wherever_it_is_reported(caller, model, usage):
    model.answer = lambda _: with_usage({"prompt_tokens": 100} | usage)
    with pytest.raises(ModelError, match="budget of 15 is reached"):
        caller("budget = 15").ask(requests(9, limit=500))
    spent = caller().usage()
    assert (len(model.requests), spent.output_tokens, spent.cost) == (3, 1200, pytest.approx(12.3))


def test_an_endpoint_that_bills_past_its_limit_has_its_largest_cost_set_aside(caller, model):
    model.answer = lambda _: with_usage({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 500})
    resource = LanguageModel()
    for purpose, its in (("run", resource), ("run", LanguageModel()), ("next date", resource)):
        with pytest.raises(ModelError, match=r"budget of 15 is reached, with up to 12\.3 spent .* up to 4\.1;"):
            caller("budget = 15", purpose, its).ask(requests(9))
        assert len(model.requests) == 3
    assert len(caller("budget = 37").ask(requests(9))) == len(model.requests) == 9


@pytest.mark.parametrize("provider", FILTERED)
def test_a_filtered_prompt_is_one_refusal_and_is_kept(caller, model, provider):
    model.fail(FILTERED[provider])
    assert caller().ask(requests(3)) == caller().ask(requests(3)) == ["refused", "01", "02"]
    assert (len(model.requests), caller().usage().unmetered_calls) == (3, 0)


@pytest.mark.parametrize("provider", ["OpenAI", "Gemini"])
def test_a_filter_that_blocks_half_the_prompts_is_an_error_and_is_not_remembered(caller, model, provider):
    model.fail(FILTERED[provider], times=10, after=1)
    with pytest.raises(ModelError, match="blocked half or more of the 20 prompts"):
        caller("concurrency = 1").ask(requests(20))
    assert len(model.requests) == 11
    model.fail(FILTERED[provider], times=9)
    assert caller().ask(requests(20)).count("refused") == 9


@pytest.mark.parametrize("provider", USED_UP)
def test_spent_credit_or_a_daily_quota_stops_at_once(caller, model, clock, provider):
    response, what = USED_UP[provider]
    model.fail(response, times=9)
    with pytest.raises(ModelError, match=f"{what} is used up"):
        caller().ask(requests(5))
    assert (len(model.requests), clock.now()) == (1, 0)


@pytest.mark.parametrize("shape", REJECTED)
def test_a_rejection_in_any_shape_is_a_readable_error_and_no_abstention(caller, model, store, shape):
    response, words = REJECTED[shape]
    model.fail(response, times=9)
    with pytest.raises(EndpointError, match=words) as raised:
        caller().ask(requests(5))
    assert (len(model.requests), KEY in str(raised.value), store.for_audience("app").replies.exists()) == (
        1,
        False,
        False,
    )


def test_a_reply_may_contain_the_text_of_a_placeholder_api_key(caller, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "irrelevant")
    model.fail(completion("irrelevant"))
    assert caller().ask(requests()) == ["irrelevant"]


@pytest.mark.parametrize(
    "response",
    [
        gemini_quota("Minute", "41s"),
        failure(429, Retry_After=41),
        openrouter_error(402, "Too much is in flight.", headers={"Retry-After": 41}),
    ],
)
def test_the_delay_that_a_provider_states_is_waited_for(caller, model, response):
    model.fail(response)
    assert caller().ask(requests()) == ["00"]
    assert [each.time for each in model.requests] == [0, pytest.approx(41.5, abs=0.49)]


@pytest.mark.parametrize("attempts", [2, 5])
@pytest.mark.parametrize(
    "response",
    [
        BUSY,
        gemini_quota("Minute", "0s"),
        openrouter_error(429, "Rate limit exceeded: free-models-per-min.", status=200),
        openai_error(429, "Limit reached on requests per min (RPM). Pay for more per day.", "rate_limit_exceeded"),
    ],
)
def test_a_quota_for_a_minute_is_outlasted_with_no_delay_to_go_by(caller, model, response, attempts):
    model.answer = lambda request: response if request.time < 60 else completion(prompt(request))
    assert caller(f"attempts = {attempts}").ask(requests(2)) == ["00", "01"]


def test_a_rate_limit_that_never_ends_is_a_failure(caller, model):
    model.answer = lambda _: BUSY
    with pytest.raises(ModelError, match=r"1 of 1 calls .* HTTP 429 \(Resource exhausted"):
        caller().ask(requests())
    assert len(model.requests) == 5


def test_a_rate_limit_uses_no_attempt_while_other_calls_succeed():
    retrier, stopped = Retrier(LlmSettings(attempts=2), FakeClock()), threading.Event()
    faults = [Fault.RATE_LIMIT] * 6

    def overtaken():
        retrier.run(lambda: "another call", stopped)
        if faults:
            raise CallError("failed", faults.pop(), retry_after=10)
        return "its turn"

    assert retrier.run(overtaken, stopped) == "its turn"
    faults += [Fault.TEMPORARY] * 2
    with pytest.raises(CallError):
        retrier.run(overtaken, stopped)


def test_a_rate_limit_pauses_the_other_calls_and_ends_with_the_batch():
    clock, stopped = FakeClock(), threading.Event()
    retrier, sleep = Retrier(LlmSettings(), clock), clock.sleep_until

    def limited():
        raise CallError("failed", Fault.RATE_LIMIT, retry_after=30)

    clock.sleep_until = lambda *_: stopped.set()
    with pytest.raises(StoppedError):
        retrier.run(limited, stopped)
    clock.sleep_until = sleep
    assert (clock.now(), retrier.run(clock.now, threading.Event()) >= 30) == (0, True)
