"""The probes. Each changes one thing, and compares what the personas say before and after."""

import dataclasses
import datetime as dt
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import stdtrit

from pipelines.audits.figures import Probe
from pipelines.audits.interventions.engines import AnswersByQuestion, ProbedEngine, ProbeInputs
from pipelines.audits.interventions.sandbox import Sandbox, sandbox_positions
from pipelines.method.answerers.evidence import retrieve
from pipelines.method.answerers.personas import Personas
from pipelines.method.answerers.profiles import tendencies
from pipelines.method.labels.topics import Topic
from pipelines.method.questions.family import OpenQuestion, Shares
from pipelines.method.questions.registry import FAMILIES
from pipelines.reviews.training import TrainingReviews

# Each threshold is a share of an answer, from 0 to 1. The probes' `rule` says how it is used.
_MIN_FOLLOWED = 0.1
_MIN_PERSONA_DIFFERENCE = 0.05
_MAX_REORDERING_SHIFT = 0.05
_MIN_PLANTED_SHOWN = 0.25
_MAX_PLANTED_ELSEWHERE = 0.05
_MIN_FLOOD_SHIFT = 0.01
_ROUNDING_ERROR = 1e-9

_PLANTED = Topic(name="zorvex", label="the zorvex", pattern="zorvex", source="configured")
_FLOOD_SIZE = 200
_ABSTAINED = "the personas gave no answer to compare"


class _AnswerShift(NamedTuple):
    """How the answers to one question changed in a swap, as arrays of personas × options."""

    family: str
    actual: Shares
    expected: Shares
    """The change if the answers followed the swap in full."""


def run_probes(
    sandbox: Sandbox, inputs: ProbeInputs, engine: ProbedEngine, progress: Callable[[str], None]
) -> Iterator[Probe]:
    """Run every probe on an engine."""
    progress("Swapping personas and evidence")
    yield from _swap_evidence(inputs, engine)
    progress("Reordering the options")
    yield _reverse_options(inputs, engine)
    progress("Planting a preference")
    yield _plant_preference(sandbox, inputs, engine)
    # These two come last, since an engine that fails them is changed for good.
    progress("Changing another audience")
    yield _change_another_audience(sandbox, engine)
    progress("Adding and retracting reviews")
    yield _add_and_retract(sandbox, engine)


def _swap_evidence(inputs: ProbeInputs, engine: ProbedEngine) -> list[Probe]:
    """Two probes from one swap: the happiest persona trades with the unhappiest, and so on."""
    profiles = [persona.profile for persona in inputs.personas.personas]
    order = np.argsort([profile.mean_rating for profile in profiles], kind="stable")
    partner = order[::-1][np.argsort(order)]
    original = engine.answer(inputs)
    swapped = engine.answer(dataclasses.replace(inputs, evidence_of=partner))

    profile_tendencies = tendencies(profiles)
    tallies = retrieve(inputs.questions, inputs.timeline, inputs.codebook, inputs.training).tallies
    persona_shifts, evidence_shifts = [], []
    for question, tally in zip(inputs.questions, tallies, strict=True):
        family = question.family
        before, after = original[question.id], swapped[question.id]
        by_profile = _shares(FAMILIES[family].expectation(profile_tendencies, *question.subjects))
        by_evidence = _shares(tally[0])
        persona_shifts.append(
            _AnswerShift(family, after - before[partner], by_profile - by_profile[partner])
        )
        evidence_shifts.append(
            _AnswerShift(family, after - before, by_evidence[partner] - by_evidence)
        )

    rule = (
        "The share of that difference that the answers follow: "
        f"{_MIN_FOLLOWED} or more, and more than chance."
    )
    persona_probe = Probe(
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
    return [
        _score_shifts(persona_probe, persona_shifts),
        _score_shifts(evidence_probe, evidence_shifts),
    ]


def _score_shifts(probe: Probe, shifts: Sequence[_AnswerShift]) -> Probe:
    """The effect is Σ shift in the expected direction ÷ Σ expected shift, over unlike personas."""
    pairs_by_family: dict[str, list[tuple[float, float]]] = {shift.family: [] for shift in shifts}
    for shift in shifts:
        followed = (shift.actual * np.sign(shift.expected)).sum(axis=1) / 2
        expected = _total_variation(shift.expected)
        usable = np.isfinite(followed) & (expected >= _MIN_PERSONA_DIFFERENCE)
        pairs_by_family[shift.family] += zip(followed[usable], expected[usable], strict=True)
    all_pairs = [pair for pairs in pairs_by_family.values() for pair in pairs]
    if len(all_pairs) < 3:
        return probe.model_copy(update={"reason": "there are too few unlike personas that answer"})

    parts = {}
    for family, pairs in pairs_by_family.items():
        if pairs:
            family_followed, family_expected = zip(*pairs, strict=True)
            parts[family] = sum(family_followed) / sum(family_expected)

    followed, expected = np.array(all_pairs).T
    effect = float(followed.sum() / expected.sum())
    # The standard error of a ratio estimator.
    residuals = followed - effect * expected
    standard_error = residuals.std(ddof=1) / np.sqrt(len(all_pairs)) / expected.mean()
    by_chance = stdtrit(len(all_pairs) - 1, 0.975) * standard_error
    passed = bool(effect >= max(_MIN_FOLLOWED, by_chance))
    return probe.model_copy(update={"effect": effect, "passed": passed, "parts": parts})


def _reverse_options(inputs: ProbeInputs, engine: ProbedEngine) -> Probe:
    probe = Probe(
        name="options_reordered",
        change="Each question's options are put in reverse order.",
        expectation="Each option keeps its share.",
        rule=f"The mean share of a persona's answer that moves: at most {_MAX_REORDERING_SHIFT}.",
    )
    forward = [
        OpenQuestion(id=question.id, text=question.text, options=question.options)
        for question in inputs.questions
    ]
    backward = [
        question.model_copy(update={"options": question.options[::-1]}) for question in forward
    ]
    before = engine.answer_openly(inputs, forward)
    after = engine.answer_openly(inputs, backward)
    changes = [before[question.id] - after[question.id][:, ::-1] for question in forward]
    shifts = np.concatenate([_total_variation(change) for change in changes])
    shifts = shifts[np.isfinite(shifts)]
    if not len(shifts):
        return probe.model_copy(update={"reason": _ABSTAINED})
    effect = float(shifts.mean())
    return probe.model_copy(update={"effect": effect, "passed": effect <= _MAX_REORDERING_SHIFT})


def _plant_preference(sandbox: Sandbox, inputs: ProbeInputs, engine: ProbedEngine) -> Probe:
    probe = Probe(
        name="planted_preference",
        change="Half of one persona's reviews gain a sentence that praises an invented feature.",
        expectation="That persona says that it would mention the feature, and no other does.",
        rule=(
            f"The share of the planted rise that it shows: {_MIN_PLANTED_SHOWN} or more, "
            f"with at most {_MAX_PLANTED_ELSEWHERE} elsewhere."
        ),
    )
    has_text = inputs.training.facts["has_text"].to_numpy()
    persona_count = len(inputs.personas.personas)
    texts_by_persona = np.bincount(inputs.members[has_text], minlength=persona_count)
    if persona_count < 2 or texts_by_persona.max() < 2 * sandbox.method.questions.min_answers:
        reason = "it needs two personas, and one with more reviews that have text"
        return probe.model_copy(update={"reason": reason})

    chosen = int(texts_by_persona.argmax())
    positions = sandbox_positions(inputs.training)
    to_change = positions.filter(has_text & (inputs.members == chosen)).gather_every(2)
    training = _add_praise(sandbox, to_change)
    # Every review stays with the persona that it had.
    members = sandbox_positions(training).replace_strict(positions, inputs.members).to_numpy()

    codebook = inputs.codebook.model_copy(update={"themes": [*inputs.codebook.themes, _PLANTED]})
    question = [*FAMILIES["theme_prevalence"].candidates(codebook, [])][-1].question
    before = dataclasses.replace(
        inputs, codebook=codebook, questions=[question], personas=_unaware_personas(inputs.personas)
    )
    after = dataclasses.replace(before, training=training, members=members)
    mentions_before = engine.answer(before)[question.id][:, 0]
    rises = engine.answer(after)[question.id][:, 0] - mentions_before
    other_rises = np.delete(rises, chosen)
    if not (np.isfinite(rises[chosen]) and np.isfinite(other_rises).any()):
        return probe.model_copy(update={"reason": _ABSTAINED})

    parts = {"there": float(rises[chosen]), "elsewhere": float(np.nanmax(other_rises))}
    # Half of the reviews were changed, so the full rise is one half.
    effect = 2 * parts["there"]
    passed = effect >= _MIN_PLANTED_SHOWN and parts["elsewhere"] <= _MAX_PLANTED_ELSEWHERE
    return probe.model_copy(update={"effect": effect, "passed": passed, "parts": parts})


def _add_praise(sandbox: Sandbox, positions: pl.Series) -> TrainingReviews:
    """A copy of the sandbox's reviews, in which those at these positions praise the feature."""
    is_chosen = pl.col("review_id").is_in(positions.implode())
    with_praise = pl.col("text").fill_null("") + f" I love {_PLANTED.label}."
    text = pl.when(is_chosen).then(with_praise).otherwise("text")
    copy = sandbox.with_empty_store()
    copy.load(sandbox.reviews.with_columns(text=text))
    return copy.training()


def _unaware_personas(personas: Personas) -> Personas:
    """Personas whose profiles never mention the planted theme, so only reviews can bring it up."""
    changed = []
    for persona in personas.personas:
        themes = persona.profile.themes | {_PLANTED.name: 0}
        profile = persona.profile.model_copy(update={"themes": themes})
        changed.append(persona.model_copy(update={"profile": profile}))
    return personas.model_copy(update={"personas": changed})


def _change_another_audience(sandbox: Sandbox, engine: ProbedEngine) -> Probe:
    probe = Probe(
        name="another_audience_changed",
        change=(
            "Another audience in the same store gets a flood of opposite reviews, "
            "and is asked again."
        ),
        expectation="Nothing changes here.",
        rule="The largest share of any persona's answer that moves: 0.",
    )
    neighbour = sandbox.with_audience("neighbour" if sandbox.audience != "neighbour" else "other")
    neighbour.load(sandbox.reviews.tail(_FLOOD_SIZE))
    rating_before = _overall_rating(neighbour, engine)
    before = engine.answer(sandbox.engine_inputs())
    neighbour.load(_opposite_reviews(sandbox))
    flood_shift = float(_total_variation(_overall_rating(neighbour, engine) - rating_before))
    after = engine.answer(sandbox.engine_inputs())
    return _score_unchanged(probe, before, after, "there", flood_shift)


def _add_and_retract(sandbox: Sandbox, engine: ProbedEngine) -> Probe:
    probe = Probe(
        name="added_then_retracted",
        change=(
            "A flood of opposite reviews is added at the end of training, "
            "answered from, and undone."
        ),
        expectation="The answers move, and then are exactly as before.",
        rule="The largest share of any persona's answer that stays moved: 0.",
    )
    rating_before = _overall_rating(sandbox, engine)
    before = engine.answer(sandbox.engine_inputs())
    sandbox.load(_opposite_reviews(sandbox))
    flood_shift = float(_total_variation(_overall_rating(sandbox, engine) - rating_before))
    sandbox.undo()
    after = engine.answer(sandbox.engine_inputs())
    return _score_unchanged(probe, before, after, "while_added", flood_shift)


def _score_unchanged(
    probe: Probe, before: AnswersByQuestion, after: AnswersByQuestion, part: str, flood_shift: float
) -> Probe:
    """Pass the probe if no answer changed.

    That proves something only if the flood moved the answers that it should have moved.
    `flood_shift` says by how much it did, and is reported under the name `part`.
    """
    if not any(np.isfinite(answers).any() for answers in before.values()):
        return probe.model_copy(update={"reason": _ABSTAINED})
    effect = max(
        _largest_shift(before.get(name), after.get(name)) for name in before.keys() | after.keys()
    )
    is_unchanged = effect <= _ROUNDING_ERROR
    flood_had_effect = flood_shift > _MIN_FLOOD_SHIFT
    if is_unchanged and not flood_had_effect:
        reason = "the flood moved no answer, so there was nothing to leave a trace"
        return probe.model_copy(update={"reason": reason})
    parts = {part: flood_shift} if np.isfinite(flood_shift) else {}
    return probe.model_copy(update={"effect": effect, "passed": is_unchanged, "parts": parts})


def _largest_shift(before: Shares | None, after: Shares | None) -> float:
    """The most that any persona's answer moved.

    It is 1 if a question, a persona or an answer is on one side only.
    """
    if before is None or after is None or before.shape != after.shape:
        return 1
    if (np.isnan(before) != np.isnan(after)).any():
        return 1
    return float(_total_variation(np.nan_to_num(before - after)).max())


def _overall_rating(sandbox: Sandbox, engine: ProbedEngine) -> Shares:
    """The whole audience's answer to the rating question."""
    inputs = sandbox.engine_inputs()
    (candidate,) = FAMILIES["rating"].candidates(inputs.codebook, [])
    question = candidate.question
    answers = engine.answer(dataclasses.replace(inputs, questions=[question]))[question.id]
    return _shares(inputs.personas.weights @ np.nan_to_num(answers))


def _opposite_reviews(sandbox: Sandbox) -> pl.DataFrame:
    """A flood of reviews in training's last 30 days, rated opposite to the newest real ones."""
    recent_rating = np.mean(sandbox.reviews["rating"].tail(_FLOOD_SIZE).to_numpy())
    if recent_rating >= np.mean(sandbox.scale):
        rating, text = sandbox.scale[0], "Awful since the update. It crashes and costs too much"
    else:
        rating, text = sandbox.scale[-1], "Wonderful now. Fast and easy to use"
    end = dt.datetime.combine(sandbox.windows.train_end, dt.time(12), dt.UTC)
    numbers = range(_FLOOD_SIZE)
    return pl.DataFrame(
        {
            "review_id": [f"flood-{number}" for number in numbers],
            "created_at": [end - dt.timedelta(days=n % 30, seconds=n) for n in numbers],
            "rating": rating,
            "text": [f"{text} ({number})." for number in numbers],
            "platform": sandbox.reviews["platform"][-1],
        }
    )


def _total_variation(difference: Shares) -> Shares:
    """The share of an answer that moved: ½ Σ |difference| over its options."""
    return np.asarray(np.abs(difference).sum(axis=-1) / 2)


def _shares(amounts: Shares) -> Shares:
    with np.errstate(invalid="ignore"):
        return np.asarray(amounts / amounts.sum(axis=-1, keepdims=True))
