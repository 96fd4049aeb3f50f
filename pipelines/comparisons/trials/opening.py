"""Opening a round: fixing its labeller and questions from the reviews before its window."""

import datetime as dt
import shutil
from collections.abc import Collection, Mapping
from importlib import metadata

from pipelines.comparisons.trials.archive import Round, Seals, Trial, sha256
from pipelines.comparisons.trials.labeller import Labeller
from pipelines.comparisons.trials.terms import AudienceTerms, Terms
from pipelines.config.settings import Method, Overrides, Settings
from pipelines.errors import InputError, RefusalError
from pipelines.method.answerers.unseen.blind import without
from pipelines.method.labels.codebook import build_codebook
from pipelines.method.questions.registry import shortlist
from pipelines.method.questions.theme_rating import theme_rating_questions
from pipelines.method.text.escaping import json_without_controls
from pipelines.reviews.corpus import current_corpus, source_of
from pipelines.reviews.split import split
from pipelines.reviews.training import TrainingReviews
from pipelines.reviews.windows import Windows
from pipelines.store.files import write_atomically, write_document
from pipelines.store.store import Store


def open_round(
    trial: Trial,
    windows: Mapping[str, Windows],
    settings: Settings,
    now: dt.datetime,
    withhold: Collection[str] = (),
) -> Round:
    """Add a round with a window for each audience. It appears whole, or not at all.

    Each theme to `withhold` is left out of the pack of every audience that has it.
    """
    store = trial.store
    audiences, labellers = {}, {}
    for audience, own_windows in sorted(windows.items()):
        method = settings.method(Overrides(engine="local"), audience)
        audiences[audience], labellers[audience] = _fix(
            store, audience, own_windows, method, withhold
        )
    unknown = set(withhold).difference(*(own.withheld for own in audiences.values()))
    if unknown:
        raise InputError(
            f"No audience has a theme called {min(unknown)!r} before this window; "
            "give --withhold a name that `hindcast themes` lists."
        )

    with trial.locked("seals"):
        earlier = trial.rounds()
        terms = Terms(
            trial=trial.name,
            number=len(earlier) + 1,
            sealed=all(each.test_start > now.date() for each in windows.values()),
            simulated=store.manifest.simulated,
            opened_at=now.replace(microsecond=0),
            hindcast_version=metadata.version("hindcast"),
            lag_days=settings.nightly.lag_days,
            previous_sha256=earlier[-1].terms_sha256 if earlier else None,
            audiences=audiences,
        )
        require_poolable(earlier, windows, sealed=terms.sealed)
        draft = Round(store, trial.root / ".draft")
        shutil.rmtree(draft.root, ignore_errors=True)  # A killed command may have left one.
        content = f"{json_without_controls(terms.model_dump_json(indent=2))}\n".encode()
        write_atomically(draft.terms_path, content)
        write_document(draft.seals_path, Seals.of(sha256(content), []))
        for audience, labeller in labellers.items():
            write_atomically(draft.labeller_path(audience), labeller)
        return Round(store, draft.root.rename(trial.root / str(terms.number)))


def require_poolable(earlier: list[Round], windows: Mapping[str, Windows], *, sealed: bool) -> None:
    """Refuse a round whose scores could not be pooled with those of the earlier rounds."""
    for terms in (each.terms for each in earlier):
        if terms.sealed != sealed:
            kind = "a sealed trial" if terms.sealed else "a screening"
            raise InputError(
                f"{terms.trial} is {kind}, and a screening is never pooled with sealed rounds; "
                "open this one under another name."
            )
        for audience in sorted(terms.audiences.keys() & windows.keys()):
            old, new = terms.audiences[audience], windows[audience]
            if new.test_start <= old.test_end and old.test_start <= new.test_end:
                raise InputError(
                    f"Round {terms.number} of {terms.trial} already covers {audience} from "
                    f"{old.test_start} to {old.test_end}; choose a window that does not overlap it."
                )


def reviews_in_pack(round_: Round, audience: str) -> TrainingReviews:
    """Every review of the audience that is dated before the window, and is not withheld."""
    own = round_.terms.audiences[audience]
    corpus = current_corpus(round_.store.for_audience(audience), own.scope)
    return without(split(corpus, own.windows).training, round_.labeller(audience).withheld)


def _fix(
    store: Store, audience: str, windows: Windows, method: Method, withhold: Collection[str]
) -> tuple[AudienceTerms, bytes]:
    """One audience's terms, and the content of its labeller's file."""
    audience_store = store.for_audience(audience)
    source = source_of(audience_store, method.scope)
    with store.lock(f"evaluate-{source.audience}", shared=True):
        training = split(current_corpus(audience_store, method.scope), windows).training
        if len(training) < method.questions.min_answers:
            raise RefusalError(
                f"{audience} has {len(training)} reviews before {windows.test_start} and needs "
                f"{method.questions.min_answers}; ingest more, or leave it out."
            )
        if source != audience_store:
            audience_store.borrow_from(source)
        labeller = _label_without(training, method, withhold)
    content = labeller.model_dump_json().encode()
    questions = shortlist(labeller.codebook, [], method.questions).questions
    if not questions:
        raise RefusalError(
            f"{audience} has no question to ask; add the rating family to questions.families."
        )
    terms = AudienceTerms(
        test_start=windows.test_start,
        test_end=windows.test_end,
        scope=method.scope,
        min_answers=method.questions.min_answers,
        persona_count=method.persona_count,
        retriever=method.retriever,
        labeller_sha256=sha256(content),
        questions=questions + theme_rating_questions(labeller.of_withheld),
        withheld=[theme.name for theme in labeller.withheld],
    )
    return terms, content


def _label_without(
    training: TrainingReviews, method: Method, withhold: Collection[str]
) -> Labeller:
    """The round's labeller. Its codebook is learnt from the pack's reviews alone."""
    codebook = build_codebook(training, method)
    withheld = [theme for theme in codebook.themes if theme.name in withhold]
    if not withheld:
        return Labeller.of(codebook, training, [])
    in_pack = without(training, withheld)
    if len(in_pack) < method.questions.min_answers:
        raise RefusalError(
            f"Those themes leave {training.audience} with {len(in_pack)} reviews for the pack; "
            "withhold fewer."
        )
    codebook = build_codebook(in_pack, method)
    others = [theme for theme in codebook.themes if theme.name not in withhold]
    return Labeller.of(codebook.model_copy(update={"themes": others}), training, withheld)
