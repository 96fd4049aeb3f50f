import dataclasses

import numpy as np
import pytest

from pipelines.audits.interventions.engines import LocalEngine
from pipelines.audits.interventions.probes import run_probes
from pipelines.audits.interventions.sandbox import open_sandbox
from tests.builders import app_reviews, load, method, reviews, save, sides
from tests.method.llm.chat import completion, positions
from tests.publishing.reading import Page, document, mentions, page_of, published

SETTINGS = {"personas": {"count": 4}, "themes": {"discover": 0}, "features": {"discover": 0}}
SOUND = LocalEngine("hybrid")


class Broken:
    answer, answer_openly = SOUND.answer, SOUND.answer_openly


class IgnoresThePersona(Broken):
    """Whoever is given some reviews answers as their writer would."""

    def answer(self, inputs):
        own = SOUND.answer(dataclasses.replace(inputs, evidence_of=np.arange(len(inputs.evidence_of))))
        return {name: shares[inputs.evidence_of] for name, shares in own.items()}


class IgnoresTheEvidence(Broken):
    def answer(self, inputs):
        return SOUND.answer(dataclasses.replace(inputs, evidence_of=np.arange(len(inputs.evidence_of))))


class PoolsTheirInterests(Broken):
    def answer(self, inputs):
        answers = SOUND.answer(inputs)
        return answers | {
            name: (each + each.mean(axis=0)) / 2 for name, each in answers.items() if "prevalence" in name
        }


class LikesTheFirstOption(Broken):
    def answer_openly(self, inputs, questions):
        answers = SOUND.answer_openly(inputs, questions)
        return {name: 0.8 * shares + 0.2 * np.eye(shares.shape[1])[0] for name, shares in answers.items()}


class CannotForget(Broken):
    """Its answers stay shifted by the lowest mean rating that it has ever seen."""

    def __init__(self):
        self.lowest = {}

    def owner(self, inputs):
        return inputs.training.audience

    def answer(self, inputs):
        mean = inputs.training.facts["rating"].mean()
        lowest = min(mean, self.lowest.get(self.owner(inputs), 5))
        self.lowest[self.owner(inputs)] = lowest
        answers = SOUND.answer(inputs)
        return {
            name: 0.99 * shares + 0.01 * np.eye(shares.shape[1])[0] * (5 - lowest) for name, shares in answers.items()
        }


class LeaksBetweenAudiences(CannotForget):
    def owner(self, inputs):
        return "all"


def probes(store, engine):
    load(store, app_reviews(700, bad_release=10))
    chosen = method(**SETTINGS)
    with open_sandbox(sides(store, chosen).training, chosen) as sandbox:
        return {probe.name: probe for probe in run_probes(sandbox, sandbox.engine_inputs(), engine, lambda _: None)}


@pytest.mark.parametrize(
    ("engine", "failing"),
    [
        (IgnoresThePersona, {"same_evidence_another_persona"}),
        (IgnoresTheEvidence, {"same_persona_other_evidence"}),
        (PoolsTheirInterests, {"planted_preference"}),
        (LikesTheFirstOption, {"options_reordered"}),
        (CannotForget, {"added_then_retracted"}),
        (LeaksBetweenAudiences, {"another_audience_changed"}),
    ],
)
@pytest.mark.slow
def test_a_broken_engine_fails_its_own_probe_and_no_other(store, engine, failing):
    assert {name for name, probe in probes(store, engine()).items() if not probe.passed} == failing


@pytest.mark.slow
def test_a_constant_or_abstaining_engine_passes_only_the_reordering_probe(store):
    class Constant(Broken):
        share = 1

        def answer(self, inputs):
            size = len(inputs.personas.personas)
            return {q.id: np.full((size, len(q.options)), self.share / len(q.options)) for q in inputs.questions}

    class Silent(Constant):
        share = np.nan

    for engine in (Constant(), Silent()):
        found = probes(store, engine)
        assert [name for name, probe in found.items() if probe.passed] == ["options_reordered"]
        assert (found["added_then_retracted"].effect, bool(found["added_then_retracted"].reason)) == (None, True)


@pytest.mark.slow
def test_the_local_engine_passes_and_the_store_is_as_it_was(hindcast, home, store):
    load(store, app_reviews(700, bad_release=10))
    before = {path: path.read_bytes() for path in store.for_audience("app").root.rglob("*.*") if path.is_file()}
    done = hindcast("audit", "interventions", "--audience", "app", "--json")
    (audit,) = done.documents
    assert (done.status, [probe["passed"] for probe in audit["probes"]]) == (0, [True] * 6)
    assert {path: path.read_bytes() for path in before} == before
    assert document(home, "report.json")["interventions"] == document(home, "app.json")["interventions"] == [audit]
    assert "6 passed and 0 failed" in Page(page_of(home, "interventions")).text
    assert published(home, audiences={"app": {"private": True}})["interventions"] == []
    assert not mentions(home, "Planted preference")


@pytest.mark.slow
def test_a_model_that_only_repeats_its_tally_ignores_the_persona(hindcast, model, monkeypatch, home, store):
    load(store, app_reviews(700, bad_release=10))
    save("[personas]\ncount = 3\n[questions]\nfamilies = ['rating', 'theme_prevalence']", home.settings)
    done = hindcast("audit", "interventions", "--engine", "llm", "--model", "parrot", "--json")
    failing = [probe["name"] for probe in done.documents[0]["probes"] if not probe["passed"]]
    assert failing == ["same_evidence_another_persona"]
    assert (done.status, "failed: Same evidence, another persona." in done.last_words) == (1, True)
    assert f"{len(model.requests)} calls" in done.err
    assert (done.documents[0]["experiment"], mentions(home, "parrot")) == (True, [])

    monkeypatch.setattr(model, "answer", lambda _: completion("A", logprobs=positions({"A": 1})))
    (first,) = hindcast(
        "audit", "interventions", "--engine", "llm", "--model", "a", "--mode", "logprobs", "--json"
    ).documents
    assert [probe["effect"] for probe in first["probes"][:2]] == [0, 0]
    assert not any(probe["passed"] for probe in first["probes"])


def test_too_few_reviews_are_refused(hindcast, store):
    load(store, reviews((5, 100, 5, "a"), (40, 1, 5, "a")))
    done = hindcast("audit", "interventions")
    assert (done.status, "has 5 training reviews" in done.last_words) == (1, True)
