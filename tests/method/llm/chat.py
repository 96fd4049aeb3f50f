"""A chat-completions server whose model repeats the tally in its prompt, in whichever form it is
asked for.
"""

import json
import math
import re

from tests.reviews.connectors.loopback import Answer, Server

KEY = "sk-only-for-the-tests"


def completion(content, finish="stop", usage=(100, 10), logprobs=None, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    counts = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return Answer(200, {"choices": [choice | {"logprobs": logprobs}], "usage": counts})


def positions(*tokens):
    """Build a reply's log-probabilities, from the tokens' chances at each position."""
    tops = ([{"token": token, "logprob": math.log(p)} for token, p in each.items() if p] for each in tokens)
    return {"content": [{"top_logprobs": top} for top in tops]}


def failure(status, message="It failed.", code=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Answer(
        status, {"error": {"message": message, "code": code}}, {"Content-Type": "application/json", **headers}
    )


def prompt(request):
    return "\n".join(message["content"] for message in json.loads(request.body)["messages"])


class ChatServer(Server):
    @property
    def bodies(self):
        return [request.body for request in self.requests]

    def answer(self, request):
        assert (request.path, request.headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
        body, words = json.loads(request.body), prompt(request)
        counts = dict.fromkeys(re.findall(r"(?m)^([A-Y])\. ", words), 1.0)
        tally = re.search(r"past reviews answered: (.*)", words)
        if tally:
            counts = {letter: float(count) for letter, count in re.findall(r"([A-Y]) \(“.*?”\) = ([\d.]+)", tally[1])}
        shares = {letter: count / sum(counts.values()) for letter, count in counts.items()}
        if "response_format" in body:
            return completion(json.dumps({"shares": shares, "can_tell": True}))
        if body.get("logprobs"):
            return completion("A", "length", logprobs=positions(shares))
        return completion("I love it, it is excellent.")
