"""The limit on a reply's tokens: its name, its growth, and replies stored under older limits."""

import json

import pytest

from pipelines.errors import EndpointError, ModelError
from pipelines.resources.language_model import LanguageModel
from tests.method.llm.calling import requests
from tests.method.llm.chat import completion, prompt
from tests.method.llm.providers import CUT_OFF, gemini_error, openai_error
from tests.reviews.connectors.loopback import Answer

NEW, OLD = "max_completion_tokens", "max_tokens"
EFFORT = {"reasoning_effort": "low"}


def limits(model, name=NEW):
    return [json.loads(body).get(name) for body in model.bodies]


def needing(tokens, name=NEW):
    """A model that takes this many tokens to reply, on a server that knows the limit by this name
    alone.
    """

    def answer(request):
        limit = json.loads(request.body).get(name, tokens)
        if limit < tokens:
            return completion("", "length", usage=(100, limit))
        return completion(prompt(request)[:2], usage=(100, tokens))

    return answer


def test_ollama_which_reads_only_max_tokens_is_held_to_the_limit(caller, model):
    model.answer = needing(3_000, OLD)
    with pytest.raises(ModelError, match=r"cut off \(raise llm.max_tokens"):
        caller("asks = 1").ask(requests(limit=20))
    assert caller().usage().output_tokens == 20


@pytest.mark.parametrize(
    ("rejected", "response", "accepted", "rejections"),
    [
        pytest.param(
            {OLD},
            openai_error(400, f"Unsupported parameter: '{OLD}' is not supported. Use '{NEW}' instead.", None),
            NEW,
            1,
            id="OpenAI",
        ),
        pytest.param(
            {OLD, NEW}, gemini_error(400, "INVALID_ARGUMENT", f"{OLD} and {NEW} cannot both be set"), NEW, 1, id="both"
        ),
        pytest.param(
            {NEW},
            Answer(422, {"message": {"detail": [{"loc": ["body", NEW], "msg": "Extra inputs are not permitted"}]}}),
            OLD,
            2,
            id="no unknown field",
        ),
    ],
)
def test_a_name_for_the_limit_that_is_rejected_is_dropped(caller, model, rejected, response, accepted, rejections):
    answer = model.answer
    model.answer = lambda request: response if rejected <= set(json.loads(request.body)) else answer(request)
    assert caller().ask(requests(3)) == ["00", "01", "02"]
    assert (limits(model, accepted)[rejections:], caller().usage().calls) == ([20] * 3, 3)


@pytest.mark.parametrize(("name", "calls"), [(OLD, 1), (NEW, 2)])
def test_a_limit_that_is_too_high_is_reported_and_never_left_out(caller, model, name, calls):
    model.fail(openai_error(400, f"{name} is too large: 20.", "invalid_value"), times=9)
    with pytest.raises(EndpointError, match="is too large"):
        caller().ask(requests())
    assert limits(model, name) == [20] * calls


@pytest.mark.parametrize(
    ("tokens", "parameters", "sent"),
    [
        (40, {}, [500] * 3),
        (3_000, {}, [500, 2_000, 8_000, 8_000, 8_000]),
        (40, EFFORT, [2_000] * 3),
    ],
)
def test_by_default_the_limit_grows_once_to_fit_the_model(caller, model, tokens, parameters, sent):
    model.answer = needing(tokens)
    for _ in range(2):
        assert caller().ask(requests(3, limit=None, **parameters)) == ["00", "01", "02"]
    assert (limits(model), caller().usage().output_tokens) == (sent, sum(min(each, tokens) for each in sent))


def test_a_growing_limit_stays_within_the_budget(caller, model):
    model.answer = needing(3_000)
    with pytest.raises(ModelError, match="budget of 50 is reached"):
        caller("budget = 50").ask(requests(limit=None))
    assert (limits(model), caller().usage().cost) == ([500, 2_000], pytest.approx(25.2))


@pytest.mark.parametrize("provider", CUT_OFF)
def test_a_cut_off_that_comes_as_an_error_grows_the_limit_and_is_charged_at_its_upper_bound(caller, model, provider):
    model.fail(CUT_OFF[provider])
    assert caller().ask(requests(2, limit=None)) == ["00", "01"]
    usage = caller().usage()
    assert (limits(model), usage.unmetered_calls) == ([500, 2_000, 2_000], 1)
    assert usage.cost_at_most == pytest.approx(usage.cost + 5.202)


@pytest.mark.parametrize("reply", [completion("and and", "length"), *CUT_OFF.values()])
@pytest.mark.parametrize(("limit", "sent"), [(None, [500, 2_000, 8_000, 16_000]), (900, [900])])
def test_a_model_that_never_finishes_is_asked_one_request_once(caller, model, reply, limit, sent):
    model.answer = lambda _: reply
    with pytest.raises(ModelError, match=f"allowed up to {sent[-1]:,} tokens .* cut off .* nothing more was asked"):
        caller().ask(requests(50, limit=limit))
    assert limits(model) == sent


def test_a_run_stops_once_more_replies_are_cut_off_than_are_answers(caller, model):
    model.fail(completion("and and", "length"), times=50, after=2)
    with pytest.raises(ModelError, match="nothing more was asked"):
        caller("concurrency = 1").ask(requests(50))
    assert len(model.requests) == 5


def test_one_endless_reply_neither_stops_the_rest_nor_raises_their_limit_and_a_rerun_rewords_it(caller, model):
    endless = {500: completion("and and", "length"), 2_000: completion("and and", "length")}
    too_large, answer = openai_error(400, "max_tokens is too large: 8000.", "invalid_value"), model.answer
    model.answer = lambda each: endless.get(limits(model)[-1], too_large) if prompt(each) == "01" else answer(each)
    with pytest.raises(ModelError, match=r"1 of 3 calls .* cut off"):
        caller("concurrency = 1").ask(requests(3, limit=None))
    assert limits(model) == [500, 500, 2_000, 8_000, 500]
    assert (caller().ask(requests(3, limit=None)), limits(model)[5:]) == (["00", "01", "02"], [500])


@pytest.mark.parametrize(("limit", "parameters", "most"), [(None, {}, 500), (None, EFFORT, 2_000), (900, {}, 900)])
def test_an_estimate_is_for_replies_that_fit_the_first_limit(caller, limit, parameters, most):
    estimate = caller().estimate(requests(3, limit=limit, **parameters))
    assert (estimate.output_tokens, estimate.cost[1]) == ((3, 3 * most), pytest.approx(3 * (0.202 + most / 100)))


def test_raising_the_limit_asks_again_only_what_was_cut_off(caller, model):
    model.answer = lambda request: needing(700 if prompt(request).startswith("01") else 40)(request)
    with pytest.raises(ModelError, match="1 of 3 calls"):
        caller().ask(requests(3, limit=100))
    model.requests.clear()
    assert caller().ask(requests(3, limit=900)) == caller().ask(requests(3, limit=None)) == ["00", "01", "02"]
    assert limits(model) == [900]


@pytest.mark.parametrize("said", ["<think>It is relevant, unless", "Yes and yes and"])
def test_a_judge_that_is_cut_off_has_not_answered(caller, model, said):
    model.answer = lambda _: completion(said, "length")
    judge = caller("max_tokens = 9")
    with pytest.raises(ModelError, match="cut off"):
        judge.ask([judge.build_request("m", "Judge it.", {"review": "Fine."}, str)])


@pytest.mark.parametrize(
    ("limit", "results"), [(500, ["a", "b"]), (None, ["a", "b"]), (4_000, ["a", "b"]), (900, ["c", "b"])]
)
def test_replies_that_the_first_release_stored_are_found(caller, store, limit, results):
    """That release made these keys: three under its default limit of 500, with one reply cut off, and
    one under 900.
    """
    stored = {
        "8b3805590731cb07cd9a": ("a", False),
        "22306175929c35ee2071": ("", True),
        "c3ac820e5bf1c6134f26": ("b", False),
        "00794afdc777d4779f0e": ("c", False),
    }
    for key, (content, truncated) in stored.items():
        path = store.for_audience("app").replies / key[:2] / f"{key}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        reply = {"content": content, "refused": False, "truncated": truncated, "logprobs": None, "tokens": [9, 9]}
        path.write_text(json.dumps(reply))
    offline = caller("base_url = 'http://127.0.0.1:9/v1'", resource=LanguageModel(offline=True))
    assert offline.ask(requests(2, limit=limit)) == results
