import pytest

from pipelines.config.loading import load_settings
from pipelines.resources.language_model import LanguageModel
from tests.builders import save
from tests.method.llm.calling import PRICES, FakeClock
from tests.method.llm.chat import completion, prompt


@pytest.fixture
def clock(model):
    """The time of the callers' waits and of the server's requests."""
    clock = FakeClock()
    model.now = clock.now
    return clock


@pytest.fixture
def caller(home, store, model, clock):
    """Builds a caller with these `[llm]` settings, whose model repeats the first two characters of
    its prompt.
    """
    model.answer = lambda request: completion(prompt(request)[:2])

    def build(settings="", purpose="run", resource=None):
        save(f"[llm]\n{settings}\n{PRICES}", home.settings)
        settings = load_settings(home).llm
        built = (resource or LanguageModel()).caller(store.for_audience("app"), purpose, settings, "m", lambda _: None)
        if built.connection:
            built.connection.retrier.clock = clock
        return built

    return build
