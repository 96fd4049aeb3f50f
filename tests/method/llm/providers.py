"""Responses in the shapes that providers send. The numbers and names in them are invented."""

import json

from tests.method.llm.chat import KEY
from tests.reviews.connectors.loopback import Answer

_RPC = "type.googleapis.com/google.rpc"


def openai_error(status, message, code, kind="invalid_request_error"):
    return Answer(status, {"error": {"message": message, "type": kind, "param": None, "code": code}})


def openrouter_error(code, message, status=None, headers=None, **metadata):
    error = {"code": code, "message": message} | ({"metadata": metadata} if metadata else {})
    return Answer(status or code, {"error": error}, headers or {})


def groq_invalid_json(generation):
    message = "Failed to generate JSON. Please adjust your prompt. See 'failed_generation' for more details."
    error = {"message": message, "type": "invalid_request_error", "code": "json_validate_failed"}
    return Answer(400, {"error": error | {"failed_generation": generation}})


def anthropic_error(status, kind, message):
    return Answer(status, {"type": "error", "error": {"type": kind, "message": message}})


def gemini_error(code, status, message, *details):
    return Answer(code, [{"error": {"code": code, "message": message, "status": status, "details": details}}])


def gemini_quota(period, delay):
    violation = {
        "quotaMetric": "generativelanguage.googleapis.com/generate_content_free_tier_requests",
        "quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier",
    }
    return gemini_error(
        429,
        "RESOURCE_EXHAUSTED",
        "You exceeded your current quota, please check your plan and billing details.",
        {"@type": f"{_RPC}.QuotaFailure", "violations": [violation]},
        {"@type": f"{_RPC}.RetryInfo", "retryDelay": delay},
    )


def with_usage(usage, content="00"):
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
    return Answer(200, {"object": "chat.completion", "choices": [choice], "usage": usage})


_FLAGGED = openai_error(
    400, "Invalid prompt: your prompt was flagged as potentially violating our usage policy.", "invalid_prompt"
)
FILTERED = {
    "OpenAI": _FLAGGED,
    "Azure": openai_error(400, "The response was filtered due to the prompt.", "content_filter", None),
    "OpenRouter": openrouter_error(
        403, "m requires moderation on P.", reasons=["violence"], flagged_input="00", provider_name="P", model_slug="m"
    ),
    "OpenRouter, by type": openrouter_error(403, "Blocked.", error_type="content_policy_violation"),
    "OpenRouter, passing on": openrouter_error(400, "Provider returned error", raw=json.dumps(_FLAGGED.body)),
    "Gemini": Answer(
        200,
        {
            "choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT", "index": 0}],
            "usage": {"prompt_tokens": 100, "total_tokens": 100},
        },
    ),
}

CUT_OFF = {
    "OpenAI": openai_error(
        400,
        "Could not finish the message because max_tokens or model output limit was reached. "
        "Please try again with "
        "higher max_tokens.",
        None,
    ),
    "Groq": groq_invalid_json("max completion tokens reached before generating a valid document"),
}

USED_UP = {
    "OpenAI": (openai_error(429, "You have no credits.", "credit_balance_exhausted", "insufficient_quota"), "credit"),
    "OpenRouter": (openrouter_error(402, "Insufficient credits."), "credit"),
    "OpenRouter's key": (openrouter_error(403, "Key limit exceeded (total limit)."), "credit"),
    "Anthropic": (
        anthropic_error(400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
        "credit",
    ),
    "Gemini's day": (gemini_quota("Day", "12s"), "daily quota"),
    "OpenRouter's day": (openrouter_error(429, "Rate limit exceeded: free-models-per-day."), "daily quota"),
    "OpenAI's day": (
        openai_error(429, "Rate limit reached for m on requests per day (RPD).", "rate_limit_exceeded", "requests"),
        "daily quota",
    ),
}

REJECTED = {
    "OpenAI's region": (
        openai_error(403, "Country, region, or territory not supported", "unsupported_country_region_territory"),
        r"HTTP 403 \(Country, region, or territory not supported\); .* from this region",
    ),
    "OpenAI's model": (
        openai_error(403, "Project `p` does not have access to model `m`", "model_not_found"),
        r"does not have access to model `m`\); check that OPENAI_API_KEY may use m",
    ),
    "OpenRouter's region": (openrouter_error(403, "This model is not available in your region."), "in your region"),
    "OpenRouter, passing on": (
        openrouter_error(400, "Provider returned error", raw='{"error": {"message": "No top_logprobs"}}'),
        r"\(Provider returned error: No top_logprobs\)",
    ),
    "OpenRouter, in a 200": (openrouter_error(401, f"No user for {KEY}", status=200), "check OPENAI_API_KEY"),
    "Gemini's key": (
        gemini_error(400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
        r"HTTP 400 \(API key not valid. Please pass a valid API key.\); check OPENAI_API_KEY",
    ),
    "Anthropic's key": (anthropic_error(401, "authentication_error", "invalid x-api-key"), r"\(invalid x-api-key\)"),
    "Groq, not cut off": (groq_invalid_json("Sure!"), "Failed to generate JSON"),
    "a string": (Answer(404, {"error": "model 'm' not found"}), r"\(model 'm' not found\)"),
    "FastAPI": (
        Answer(422, {"detail": [{"loc": ["body", "seed"], "msg": "Not an integer", "input": "a review"}]}),
        r"\(body: seed: Not an integer\)",
    ),
    "plain text": (Answer(404, b"404 page\x1b not found\n"), r"\(404 page not found\)"),
    "a firewall": (
        Answer(403, b"<html><title>Access &amp; use denied</title><body>Request blocked.</body></html>"),
        r"\(Access & use denied\)",
    ),
    "no spaces": (Answer(400, {"message": "模型不存在" * 99}), r"\((模型不存在){60}…\)"),
    "nothing": (Answer(403), "HTTP 403; check"),
}
