"""The probes. Each changes one thing, and compares what the personas say before and after."""

import dataclasses
import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import polars as pl
from scipy.special import stdtrit

from pipelines.audits.figures import Probe
from pipelines.audits.interventions.engines import ProbedEngine, Scene, Voices
from pipelines.audits.interventions.sandbox import Sandbox, positions
from pipelines.method.answerers.evidence import retrieve
from pipelines.method.answerers.personas import Personas
from pipelines.method.answerers.profiles import tendencies
from pipelines.method.labels.topics import Topic
from pipelines.method.questions.family import OpenQuestion, Shares
from pipelines.method.questions.registry import FAMILIES

_FOLLOWED, _SURFACED, _STRAY, _NOISE, _EXACT = 0.1, 0.25, 0.05, 0.05, 1e-9
_UNLIKE = 0.05
_PLANTED = Topic(name="zorvex", label="the zorvex", pattern="zorvex", source="configured")
_FLOOD = 200
_ABSTAINED = "the personas gave no answer to compare"


def run_probes(
    box: Sandbox, scene: Scene, engine: ProbedEngine, progress: Callable[[str], None]
) -> Iterator[Probe]:
    """The last two go last, since an engine that fails them is no longer as it was."""
    progress("Swapping personas and evidence")
    yield from _swaps(scene, engine, engine.answer(scene))
    progress("Reordering the options")
    yield _reordered(scene, engine)
    progress("Planting a preference")
    yield _planted(box, scene, engine)
    progress("Changing another audience")
    yield _neighbour(box, engine)
    progress("Adding and retracting reviews")
    yield _retracted(box, engine)


def _swaps(scene: Scene, engine: ProbedEngine, base: Voices) -> list[Probe]:
    """The happiest persona trades evidence with the unhappiest, and so on inward."""
    order = np.argsort(
        [each.profile.mean_rating for each in scene.personas.personas], kind="stable"
    )
    other = order[::-1][np.argsort(order)]
    crossed = engine.answer(dataclasses.replace(scene, evidence_of=other))
    profiles = tendencies([each.profile for each in scene.personas.personas])
    tallies = retrieve(scene.questions, scene.timeline, scene.codebook, scene.training).tallies
    by_persona, by_evidence = [], []
    for question, tally in zip(scene.questions, tallies, strict=True):
        said, before = crossed[question.id], base[question.id]
        profile = _shares(FAMILIES[question.family].expectation(profiles, *question.subjects))
        evidence = _shares(tally[0])
        by_persona.append((question.family, said - before[other], profile - profile[other]))
        by_evidence.append((question.family, said - before, evidence[other] - evidence))
    rule = f"The share of that difference that the answers follow: {_FOLLOWED} or more, and more than chance."
    persona = Probe(
        name="same_evidence_another_persona",
        change="A persona's retrieved reviews are given to an unlike persona.",
        expectation="The answers move as the two profiles differ.",
        rule=rule,
    )
    evidence_probe = Probe(
        name="same_persona_other_evidence",
        change="A persona is given an unlike persona's retrieved reviews.",
        expectation="The answers move as the two sets of reviews differ.",
        rule=rule,
    )
    return [_followed(persona, by_persona), _followed(evidence_probe, by_evidence)]


def _followed(probe: Probe, moves: Sequence[tuple[str, Shares, Shares]]) -> Probe:
    """For each family: how the answers moved, and how they would if they followed the change in full."""
    by_family: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for family, moved, wanted in moves:
        along, whole = (moved * np.sign(wanted)).sum(axis=1) / 2, np.abs(wanted).sum(axis=1) / 2
        by_family[family] += [
            (a, b) for a, b in zip(along, whole, strict=True) if np.isfinite(a) and b >= _UNLIKE
        ]
    pairs = np.array([pair for each in by_family.values() for pair in each])
    if len(pairs) < 3:
        return probe.model_copy(update={"reason": "there are too few unlike personas that answer"})
    parts = {
        family: sum(a for a, _ in each) / sum(b for _, b in each)
        for family, each in by_family.items()
        if each
    }
    effect = float(pairs[:, 0].sum() / pairs[:, 1].sum())
    error = (
        (pairs[:, 0] - effect * pairs[:, 1]).std(ddof=1) / np.sqrt(len(pairs)) / pairs[:, 1].mean()
    )  # Of a ratio.
    passed = bool(effect >= max(_FOLLOWED, stdtrit(len(pairs) - 1, 0.975) * error))
    return probe.model_copy(update={"effect": effect, "passed": passed, "parts": parts})


def _reordered(scene: Scene, engine: ProbedEngine) -> Probe:
    probe = Probe(
        name="options_reordered",
        change="Each question's options are put in reverse order.",
        expectation="Each option keeps its share.",
        rule=f"The mean share of a persona's answer that moves: at most {_NOISE}.",
    )
    asked = [
        OpenQuestion(id=each.id, text=each.text, options=each.options) for each in scene.questions
    ]
    before = engine.answer_openly(scene, asked)
    after = engine.answer_openly(
        scene, [each.model_copy(update={"options": each.options[::-1]}) for each in asked]
    )
    moved = np.concatenate(
        [np.abs(before[each.id] - after[each.id][:, ::-1]).sum(axis=1) / 2 for each in asked]
    )
    if not len(moved := moved[np.isfinite(moved)]):
        return probe.model_copy(update={"reason": _ABSTAINED})
    return probe.model_copy(
        update={"effect": float(moved.mean()), "passed": bool(moved.mean() <= _NOISE)}
    )


def _planted(box: Sandbox, scene: Scene, engine: ProbedEngine) -> Probe:
    probe = Probe(
        name="planted_preference",
        change="Half of one persona's reviews gain a sentence that praises an invented feature.",
        expectation="That persona says that it would mention the feature, and no other does.",
        rule=f"The share of the planted rise that it shows: {_SURFACED} or more, with at most {_STRAY} elsewhere.",
    )
    worded, size = scene.training.facts["has_text"].to_numpy(), len(scene.personas.personas)
    counts = np.bincount(scene.members[worded], minlength=size)
    if size < 2 or counts.max() < 2 * box.method.questions.min_answers:
        return probe.model_copy(
            update={"reason": "it needs two personas, and one with more reviews that have text"}
        )
    chosen, places = int(counts.argmax()), positions(scene.training)
    praising = pl.col("review_id").is_in(
        places.filter(worded & (scene.members == chosen)).gather_every(2).implode()
    )
    praise = pl.col("text").fill_null("") + f" I love {_PLANTED.label}."
    (other := box.apart()).load(
        box.reviews.with_columns(text=pl.when(praising).then(praise).otherwise("text"))
    )

    codebook = scene.codebook.model_copy(update={"themes": [*scene.codebook.themes, _PLANTED]})
    question = [*FAMILIES["theme_prevalence"].candidates(codebook, [])][-1].question
    before = dataclasses.replace(
        scene, codebook=codebook, questions=[question], personas=_unaware(scene)
    )
    members = (
        positions(training := other.training()).replace_strict(places, scene.members).to_numpy()
    )
    after = dataclasses.replace(before, training=training, members=members)
    earlier = engine.answer(before)[question.id][:, 0]
    rises = engine.answer(after)[question.id][:, 0] - earlier
    others = np.delete(rises, chosen)
    if not (np.isfinite(rises[chosen]) and np.isfinite(others).any()):
        return probe.model_copy(update={"reason": _ABSTAINED})
    parts = {"there": float(rises[chosen]), "elsewhere": float(np.nanmax(others))}
    passed = 2 * parts["there"] >= _SURFACED and parts["elsewhere"] <= _STRAY
    return probe.model_copy(update={"effect": 2 * parts["there"], "passed": passed, "parts": parts})


def _unaware(scene: Scene) -> Personas:
    """Their profiles never mention the planted theme, so that only their reviews can bring it up."""
    personas = [
        each.model_copy(
            update={
                "profile": each.profile.model_copy(
                    update={"themes": each.profile.themes | {_PLANTED.name: 0}}
                )
            }
        )
        for each in scene.personas.personas
    ]
    return scene.personas.model_copy(update={"personas": personas})


def _neighbour(box: Sandbox, engine: ProbedEngine) -> Probe:
    probe = Probe(
        name="another_audience_changed",
        change="Another audience in the same store gets a flood of opposite reviews, and is asked again.",
        expectation="Nothing changes here.",
        rule="The largest share of any persona's answer that moves: 0.",
    )
    neighbour = box.beside("neighbour" if box.audience != "neighbour" else "other")
    neighbour.load(box.reviews.tail(_FLOOD))
    was, before = _mood(neighbour, engine), engine.answer(box.engine_inputs())
    neighbour.load(_flood(box))
    there = float(np.abs(_mood(neighbour, engine) - was).sum() / 2)
    return _unmoved(probe, before, engine.answer(box.engine_inputs()), {"there": there})


def _retracted(box: Sandbox, engine: ProbedEngine) -> Probe:
    probe = Probe(
        name="added_then_retracted",
        change="A flood of opposite reviews is added at the end of training, answered from, and undone.",
        expectation="The answers move, and then are exactly as before.",
        rule="The largest share of any persona's answer that stays moved: 0.",
    )
    was, before = _mood(box, engine), engine.answer(box.engine_inputs())
    box.load(_flood(box))
    meanwhile = float(np.abs(_mood(box, engine) - was).sum() / 2)
    box.undo()
    return _unmoved(probe, before, engine.answer(box.engine_inputs()), {"while_added": meanwhile})


def _unmoved(probe: Probe, before: Voices, after: Voices, control: dict[str, float]) -> Probe:
    """Staying still proves something only if the change itself moved an answer."""
    if not any(np.isfinite(said).any() for said in before.values()):
        return probe.model_copy(update={"reason": _ABSTAINED})
    effect = max(
        _distance(before.get(name), after.get(name)) for name in before.keys() | after.keys()
    )
    if effect <= _EXACT and not max(control.values()) > _NOISE / 5:
        return probe.model_copy(
            update={"reason": "the flood moved no answer, so there was nothing to leave a trace"}
        )
    parts = {name: moved for name, moved in control.items() if np.isfinite(moved)}
    return probe.model_copy(update={"effect": effect, "passed": effect <= _EXACT, "parts": parts})


def _distance(one: Shares | None, other: Shares | None) -> float:
    """A question, a persona or an answer that is on one side only is as far as can be."""
    if (
        one is None
        or other is None
        or one.shape != other.shape
        or (np.isnan(one) != np.isnan(other)).any()
    ):
        return 1
    return float(np.nan_to_num(np.abs(one - other)).sum(axis=1).max() / 2)


def _mood(box: Sandbox, engine: ProbedEngine) -> Shares:
    """The whole audience's rating."""
    scene = box.engine_inputs()
    (question,) = (each.question for each in FAMILIES["rating"].candidates(scene.codebook, []))
    said = engine.answer(dataclasses.replace(scene, questions=[question]))[question.id]
    return _shares(scene.personas.weights @ np.nan_to_num(said))


def _flood(box: Sandbox) -> pl.DataFrame:
    """At the far end of the scale from the newest reviews, over the last thirty days of training."""
    happy = np.mean(box.reviews["rating"].tail(_FLOOD).to_numpy()) >= np.mean(box.scale)
    end = dt.datetime.combine(box.windows.train_end, dt.time(12), dt.UTC)
    words = (
        "Awful since the update. It crashes and costs too much"
        if happy
        else "Wonderful now. Fast and easy to use"
    )
    return pl.DataFrame(
        {
            "review_id": [f"flood-{number}" for number in range(_FLOOD)],
            "created_at": [end - dt.timedelta(number % 30, number) for number in range(_FLOOD)],
            "rating": box.scale[0 if happy else -1],
            "text": [f"{words} ({number})." for number in range(_FLOOD)],
            "platform": box.reviews["platform"][-1],
        }
    )


def _shares(amounts: Shares) -> Shares:
    with np.errstate(invalid="ignore"):
        return np.asarray(amounts / amounts.sum(axis=-1, keepdims=True))
