"""Calls through the real `openai` package to a server on loopback."""

import json
import threading
import time

import pytest

from pipelines.errors import InputError, ModelError
from pipelines.resources.language_model import LanguageModel
from tests.method.llm.calling import COST, DEAREST, requests
from tests.method.llm.chat import KEY, completion, failure, prompt
from tests.reviews.connectors.loopback import CUT_SHORT, HANG_UP, HTML, Answer, Raw
from tests.servers import free_port


def test_nothing_is_asked_twice_unless_it_is_a_repeat_or_goes_elsewhere(caller, model):
    assert caller().ask(requests(3) * 2) == ["00", "01", "02"] * 2
    assert caller(purpose="another run").ask(requests(3)) == ["00", "01", "02"]
    assert len(model.requests) == 3
    caller().ask(requests(1, repeat=1))
    caller(f"base_url = '{model.url}/other'").ask(requests(1))
    usage = caller().usage()
    assert (len(model.requests), usage.calls, usage.input_tokens, usage.cost) == (5, 5, 500, pytest.approx(5 * COST))


@pytest.mark.parametrize(
    ("fault", "unmetered"),
    [
        (failure(429), 0),
        (failure(500), 0),
        (Answer(503, b"<html>"), 0),
        (HANG_UP, 2),
        (CUT_SHORT, 2),
        (HTML, 2),
        (Answer(200, {"error": {"message": "overloaded"}}), 2),
        (Answer(200, {"choices": []}), 2),
        (Raw([b""], gap=60), 2),
    ],
)
def test_a_fault_is_tried_again_and_in_the_end_is_an_error(caller, model, fault, unmetered):
    model.fail(fault, times=2)
    settings = "attempts = 2\n" + "timeout = 0.2" * (fault == Raw([b""], gap=60))
    with pytest.raises(ModelError, match="1 of 1 calls to the model failed"):
        caller(settings).ask(requests())
    usage = caller().usage()
    assert (usage.calls, usage.unmetered_calls, usage.input_tokens) == (2, unmetered, None if unmetered else 0)
    assert usage.cost_at_most == pytest.approx(unmetered * DEAREST)
    model.fail(failure(500))
    assert caller().ask(requests()) == ["00"]


def test_a_retry_after_is_waited_for_or_else_reported(caller, model):
    model.fail(failure(429, Retry_After=600))
    with pytest.raises(ModelError, match="a wait of 600 seconds"):
        caller().ask(requests())
    model.fail(failure(429, Retry_After=600))
    caller("longest_wait = 601").ask(requests())
    assert model.requests[2].time - model.requests[1].time >= 600


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        (failure(429, code="insufficient_quota"), ModelError, "add credit"),
        (failure(401, f"Wrong key {KEY}"), InputError, "check OPENAI_API_KEY"),
        (failure(404, code="model_not_found"), InputError, "has a model m"),
        (failure(400, "Unsupported: temperature"), InputError, "Unsupported: temperature"),
    ],
)
def test_a_permanent_fault_costs_one_call(caller, model, fault, kind, words):
    model.fail(fault, times=50)
    with pytest.raises(kind, match=words) as raised:
        caller().ask(requests(20))
    assert (len(model.requests), KEY in str(raised.value)) == (1, False)


def test_a_dead_endpoint_is_given_up_on_and_costs_nothing(caller):
    dead = caller(f"base_url = 'http://127.0.0.1:{free_port()}/v1'\nconcurrency = 1\nattempts = 1")
    with pytest.raises(ModelError, match=r"10 of 50 calls .* no connection .* 40 were not tried"):
        dead.ask(requests(50))
    assert dead.usage().cost_at_most == 0


def test_an_invalid_reply_is_asked_again_a_bounded_number_of_times_and_the_rest_is_kept(caller, model):
    model.fail(completion("nonsense"), times=3)
    with pytest.raises(ModelError, match=r"1 of 4 calls .* a reply that was nonsense"):
        caller().ask(requests(4))
    assert (len(model.requests), "Your reply number 1 was nonsense" in prompt(model.requests[1])) == (6, True)
    assert caller().ask(requests(4)) == caller().ask(requests(4)) == ["00", "01", "02", "03"]
    assert len(model.requests) == 7


@pytest.mark.parametrize(
    "reply",
    [
        completion(None, refusal="No."),
        completion(None, "refusal"),
        completion("", "content_filter"),
        failure(400, code="content_filter"),
    ],
)
def test_a_refusal_is_a_reply_and_is_kept(caller, model, reply):
    model.fail(reply)
    assert (caller().ask(requests()), caller().ask(requests()), len(model.requests)) == (["refused"], ["refused"], 1)


def test_unknown_usage_is_null_and_counts_against_the_budget_at_its_upper_bound(caller, model):
    model.fail(completion("00", usage=None), times=9)
    with pytest.raises(ModelError, match="budget of 1 is reached"):
        caller("budget = 1").ask(requests(9))
    usage = caller().usage()
    assert (usage.calls, usage.input_tokens, usage.cost) == (2, None, None)


def test_the_budget_holds_with_calls_in_flight_across_resumes_and_across_runs(caller, model):
    answer, lock, flying, exposure = model.answer, threading.Lock(), [], []

    def slowly(request):
        with lock:
            flying.append(request)
            exposure.append(COST * (len(exposure) + 1 - len(flying)) + DEAREST * len(flying))
        time.sleep(0.05)
        with lock:
            flying.remove(request)
        return answer(request)

    model.answer, resource = slowly, LanguageModel(budget=3)
    for purpose, its in (("run", resource), ("run", LanguageModel(budget=3)), ("next date", resource)):
        with pytest.raises(ModelError, match="budget of 3 is reached"):
            caller("concurrency = 16", purpose, its).ask(requests(40))
        assert len(model.requests) == 13
    assert 2.5 < max(exposure) <= 3
    assert len(caller("budget = 9").ask(requests(40))) == len(set(model.bodies)) == len(model.bodies) == 40


def test_no_more_calls_are_in_flight_than_is_set(caller, model):
    answer, together, seats = model.answer, threading.Barrier(4, timeout=60), threading.Semaphore(4)

    def crowded(request):
        if not seats.acquire(blocking=False):
            return failure(400, "a fifth call")
        if len(model.requests) > 1:
            together.wait()
        seats.release()
        return answer(request)

    model.answer = crowded
    assert len(caller("concurrency = 4").ask(requests(13))) == 13


def test_a_damaged_reply_is_named_and_a_torn_meter_still_counts(caller, store):
    caller().ask(requests(2))
    with next(store.for_audience("app").usage.iterdir()).open("a") as meter:
        meter.write('\n{"call":"to')
    caller().ask(requests(3))
    assert caller().usage().calls == 3
    path = next(store.for_audience("app").replies.rglob("*.json"))
    assert set(json.loads(path.read_text())) == {"content", "refused", "filtered", "truncated", "logprobs", "tokens"}
    path.write_text("{")
    with pytest.raises(InputError, match=path.name):
        caller().ask(requests(3))
