"""A real server and model test the protocol. The model is far too small to test accuracy."""

import pytest

from tests.builders import app_reviews, load, save
from tests.method.llm.llama import MODEL, llama_server

pytestmark = pytest.mark.llm

SETTINGS = """
[questions]
max_per_family = 1
families = ["rating", "theme_rating", "theme_prevalence", "pairwise", "feature_sentiment"]
[personas]
count = 2
[llm]
concurrency = 1
quotes = 2
temperature = 1  # At 0 it states a share of nothing for every option.
max_tokens = 200
asks = 10
tolerance = 1000  # It cannot add up.
"""


@pytest.fixture(scope="module")
def address():
    with llama_server() as url:
        yield url


@pytest.mark.parametrize("mode", ["shares", "logprobs", "text"])
def test_a_real_model_is_scored(hindcast, home, store, monkeypatch, capsys, address, mode):
    monkeypatch.setenv("OPENAI_BASE_URL", address)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    save(SETTINGS, home.settings)
    load(store, app_reviews())
    done = hindcast("run", "--engine", "llm", "--model", MODEL, "--mode", mode, "--json")
    assert done.status == 0, done.err
    (run,) = done.documents
    assert (len(run["personas"]), len(run["questions"]), len(run["replies"])) == (2, 5, 20)
    assert any(reply["shares"] for reply in run["replies"])
    assert run["usage"]["input_tokens"] > 20 * 100
    scores = ", ".join(f"{name} {score:.3f}" for name, score in run["summary"]["ndam"].items())
    with capsys.disabled():
        print(
            f"\n{mode}: {scores}; coverage {run['summary']['coverage']['audience']:.0%}; {run['usage']['calls']} calls"
        )
