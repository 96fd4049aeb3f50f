"""`hindcast trial open`: choosing a round's audiences and windows, and writing its pack."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pipelines.comparisons.exchange import pack as packs
from pipelines.comparisons.exchange.pack import Pack
from pipelines.comparisons.exchange.pack_files import require_empty_folder, write_pack
from pipelines.comparisons.trials.archive import Round, Trial
from pipelines.comparisons.trials.opening import open_round, require_poolable, reviews_in_pack
from pipelines.comparisons.trials.sealing import require_open
from pipelines.comparisons.trials.sensitivity import Sensitivity, sensitivity_of
from pipelines.comparisons.trials.terms import Terms, windows_between
from pipelines.comparisons.trials.withheld import thin_theme_warnings
from pipelines.config.limits import EARLIEST
from pipelines.errors import InputError, RefusalError
from pipelines.publishing.privacy import private_audiences, require_settled_privacy
from pipelines.reviews.corpus import source_of
from pipelines.reviews.windows import Windows
from pipelines.store.files import write_atomically
from pipelines.store.handouts import record_handout
from pipelines.store.store import AudienceStore
from pipelines.workflows.choices import named_or_all_audiences, newest_day, stored_audience
from pipelines.workflows.trials.results import refresh_pages
from pipelines.workflows.workspace import Workspace

DAYS_TO_ANSWER = 7
"""By default, the window starts this many days after the round is opened."""
_FURTHEST_START = dt.timedelta(days=3650)


@dataclass(frozen=True, kw_only=True)
class OpenRequest:
    """What the user asked for. Each field is the option of `hindcast trial open` of that name."""

    name: str
    out: Path | None = None
    audiences: Sequence[str] = ()
    starts: dt.date | None = None
    days: int | None = None
    past: bool = False
    withhold: Sequence[str] = ()


@dataclass(frozen=True)
class OpenedRound:
    round_: Round
    is_new: bool
    """False if the round was already open, and only its pack was written again."""
    folder: Path
    packs: list[Pack]
    sensitivity: Sensitivity


def open_trial(workspace: Workspace, request: OpenRequest) -> OpenedRound:
    """Open the trial's next round, unless the request describes one that still takes entries."""
    trial = Trial.named(workspace.store, request.name)
    if request.out:
        require_empty_folder(request.out)
    now = workspace.clock()
    earlier = trial.rounds()
    windows = _windows(workspace, request, earlier[-1].terms if earlier else None, now.date())
    round_ = next((each for each in earlier if _windows_of(each.terms) == windows), None)
    is_new = round_ is None
    if round_ and request.withhold and set(request.withhold) != _withheld(round_.terms):
        raise InputError(
            f"Round {round_.terms.number} of {trial.name} is open, and what it withholds cannot "
            "change; leave out --withhold, or open a trial under another name."
        )
    number = round_.terms.number if round_ else len(earlier) + 1
    folder = (request.out or Path(f"{trial.name}-round-{number}")).absolute()
    require_empty_folder(folder)

    with workspace.reporter.working(f"Writing the questions of {trial.name}"):
        if round_ is None:
            is_sealed = all(each.test_start > now.date() for each in windows.values())
            require_poolable(earlier, windows, sealed=is_sealed)
            if is_sealed:
                _check_reviews_so_far(workspace, windows, now.date())
            folder.mkdir(parents=True, exist_ok=True)  # So that a bad --out opens no round.
            withhold = request.withhold or (_withheld(earlier[-1].terms) if earlier else ())
            round_ = open_round(trial, windows, workspace.settings, now, withhold)
        require_open(round_, now)
        written = _export(workspace, round_, folder)
        sensitivity = sensitivity_of(round_)
        workspace.reporter.warn(thin_theme_warnings(round_))
    if round_.terms.sealed:  # A screening is not scored until it has been entered.
        refresh_pages(workspace, trial)
    return OpenedRound(round_, is_new, folder, written, sensitivity)


def _windows(
    workspace: Workspace, request: OpenRequest, last: Terms | None, today: dt.date
) -> dict[str, Windows]:
    """Each audience's window. What the request leaves out is as in the `last` round."""
    if request.past and request.starts:
        raise InputError("--past chooses its own window; leave out either --past or --starts.")
    audiences = _audiences(workspace, request.audiences, last)
    days = request.days or _usual_days(workspace, audiences, last)
    if request.starts:
        _check_start(request.starts, days, today)
        return dict.fromkeys(audiences, _starting(request.starts, days))
    if request.past or (last and not last.sealed):
        return _latest_windows(workspace, audiences, days)

    start = today + dt.timedelta(DAYS_TO_ANSWER)
    if last and last.takes_entries(today):
        start = last.first_day
    elif last:
        start = max(start, last.last_day + dt.timedelta(1))
    return dict.fromkeys(audiences, _starting(start, days))


def _audiences(workspace: Workspace, given: Sequence[str], last: Terms | None) -> list[str]:
    """Those named, else the last round's, else the public ones: a pack has the reviews' text."""
    store, settings = workspace.store, workspace.settings
    if given or last:
        names = given or (list(last.audiences) if last else [])
        return sorted({stored_audience(name, store, settings) for name in names})
    everyone = named_or_all_audiences(None, store, settings)
    require_settled_privacy(store, settings)
    public = sorted(set(everyone) - private_audiences(store, settings))
    if not public:
        raise InputError(
            "Every audience is private, and a pack holds the text of the reviews; "
            "name those that may be sent with --audience."
        )
    return public


def _usual_days(workspace: Workspace, audiences: Sequence[str], last: Terms | None) -> int:
    if last:
        return max(own.windows.test_days for own in last.audiences.values())
    return max(workspace.settings.method(audience=name).test_days for name in audiences)


def _check_start(start: dt.date, days: int, today: dt.date) -> None:
    if not EARLIEST <= start <= today + _FURTHEST_START:
        raise InputError(f"A trial cannot start on {start}; check the year of --starts.")
    if start <= today <= start + dt.timedelta(days - 1):
        raise InputError(
            f"A window from {start} has begun and not ended; give --starts "
            f"{today + dt.timedelta(1)} or later for a sealed trial, or --past for a screening."
        )


def _starting(start: dt.date, days: int) -> Windows:
    return windows_between(start, start + dt.timedelta(days - 1))


def _latest_windows(
    workspace: Workspace, audiences: Sequence[str], days: int
) -> dict[str, Windows]:
    """Audiences that share reviews get one window, so that no part of a pack gives away another."""
    store, settings = workspace.store, workspace.settings
    windows = {}
    for audience in audiences:
        sharing = [
            name for name in audiences if _source(workspace, name) == _source(workspace, audience)
        ]
        last_day = min(newest_day(store, name, settings) for name in sharing)
        windows[audience] = _starting(last_day - dt.timedelta(days - 1), days)
    return windows


def _source(workspace: Workspace, audience: str) -> AudienceStore:
    return source_of(workspace.store.for_audience(audience), workspace.settings.scope(audience))


def _withheld(terms: Terms) -> set[str]:
    return {theme for own in terms.audiences.values() for theme in own.withheld}


def _windows_of(terms: Terms) -> dict[str, Windows]:
    return {audience: own.windows for audience, own in terms.audiences.items()}


def _check_reviews_so_far(
    workspace: Workspace, windows: dict[str, Windows], today: dt.date
) -> None:
    """Refuse a window that already has reviews, and warn if the reviews seem to have stopped."""
    settings = workspace.settings
    for audience, own in windows.items():
        newest = newest_day(workspace.store, audience, settings)
        if newest >= own.test_start:
            raise RefusalError(
                f"{audience} already has a review from {newest}, so a window from "
                f"{own.test_start} is not in the future; check this machine's clock."
            )
        if today > settings.report.fresh_until(newest):
            warning = (
                f"The newest review of {audience} is from {newest}, and the trial is scored only "
                "if new ones are loaded; ingest them up to today, and write the pack again."
            )
            workspace.reporter.warn([warning])


def _warn_if_given_away(workspace: Workspace, pack: Pack) -> None:
    given_through = packs.reviews_given_through(_source(workspace, pack.audience))
    if given_through and given_through >= pack.test_start:
        warning = (
            f"An earlier pack has the reviews of {pack.audience} up to {given_through}, which this "
            "one hides, so its entries will be marked as not leakage-safe."
        )
        workspace.reporter.warn([warning])


def _export(workspace: Workspace, round_: Round, folder: Path) -> list[Pack]:
    terms, store = round_.terms, workspace.store
    parts = []
    for audience, own in terms.audiences.items():
        training = reviews_in_pack(round_, audience)
        reviews = packs.pack_reviews(training)
        labeller = round_.labeller(audience)
        themes = [*labeller.codebook.themes, *labeller.withheld]
        codebook = labeller.codebook.model_copy(update={"themes": themes})
        pack = packs.build_pack(own.questionnaire, codebook, training, reviews)
        if terms.sealed:  # The days before the window may not have come yet.
            pack = pack.model_copy(update={"train_end": training.facts["day"].max()})
        else:
            _warn_if_given_away(workspace, pack)
        parts.append((pack, reviews))

    # Record the export before writing it, so that no pack can exist unrecorded.
    for pack, _ in parts:
        audience_store = store.for_audience(pack.audience)
        packs.record_export(audience_store, pack, terms.trial)
        record_handout(audience_store, "pack", folder, through=pack.train_end)
    write_atomically(folder / round_.terms_path.name, round_.terms_path.read_bytes())
    write_pack(folder, parts, terms)
    return [pack for pack, _ in parts]
