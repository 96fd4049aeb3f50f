"""What the commands that work on frames share."""

import datetime as dt
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pipelines.audits.retrieval.subjects import Bench, bench_path
from pipelines.cli.display.terminal import Fact, emit_json, note, say, show_facts
from pipelines.comparisons.frames.bundle import BundleManifest
from pipelines.comparisons.frames.freezing import Filling, from_frame, from_live
from pipelines.comparisons.frames.record import first_difference, run_of_record
from pipelines.config.settings import Overrides, Settings
from pipelines.errors import InputError, RefusalError
from pipelines.evaluation.context import Evaluation
from pipelines.publishing import wording
from pipelines.publishing.privacy import (
    private_audiences,
    private_in_frame,
    require_settled_privacy,
)
from pipelines.reviews.audiences import all_audiences
from pipelines.reviews.windows import Insufficient
from pipelines.scoring.frame import Frame, find_frame
from pipelines.scoring.run import Run
from pipelines.scoring.slices import Slice
from pipelines.store.files import read_document
from pipelines.store.store import Store
from pipelines.workflows.choices import newest_day, stored_audience
from pipelines.workflows.scoring import score_date

if TYPE_CHECKING:
    from pipelines.workflows.launcher import Launcher


def live_filling(
    store: Store, settings: Settings, named: Sequence[str], as_of: dt.date | None
) -> Filling:
    """Of the audiences that are named, else of every one."""
    names = [stored_audience(name, store, settings) for name in named] or all_audiences(
        store, settings
    )
    names = names or [stored_audience(None, store, settings)]
    days = {name: as_of or newest_day(store, name, settings) for name in names}
    evaluations = {name: Evaluation.of(store, name, day, settings) for name, day in days.items()}
    return from_live(evaluations, private_audiences(store, settings))


def snapshot_filling(
    store: Store,
    settings: Settings,
    source: str | None,
    named: Sequence[str],
    as_of: dt.date | None,
) -> Filling:
    """From the source frame, else today's store. A bundle is for sharing, so a private audience must be named."""
    require_settled_privacy(store, settings)
    if source is None:
        public = named or _public(
            all_audiences(store, settings), private_audiences(store, settings)
        )
        return live_filling(store, settings, public, as_of)
    frame = find_frame(store, source)
    private = private_in_frame(frame, store, settings)
    return from_frame(
        frame,
        [frame.audience(name) for name in named] or _public(frame.audiences(), private),
        private,
    )


def _public(audiences: Sequence[str], private: set[str]) -> list[str]:
    public = [name for name in audiences if name not in private]
    hidden = ", ".join(sorted(private))
    if private and not public:
        raise InputError(
            f"Every audience is private ({hidden}), and a bundle holds the reviews' whole text; name with --audience "
            "each one that it should have."
        )
    if private:
        note(f"Left out as private: {hidden}. To bundle one, name each audience with --audience.")
    return public


def score_on(
    launcher: "Launcher", frame: Frame, audiences: Sequence[str], overrides: Overrides
) -> list[Run]:
    runs = []
    for name in audiences:
        with launcher.working(f"Scoring {name} on {frame.label}"):
            outcome = score_date(
                launcher,
                name,
                frame.as_of(name),
                overrides.model_copy(update={"frame": frame.label}),
            )
        if isinstance(outcome, Insufficient):
            raise RefusalError(outcome.reason)
        runs.append(outcome)
    return runs


def note_erasures(frame: Frame) -> None:
    if frame.manifest.erased:
        note(
            f"{frame.label} has lost a review to an erasure; runs from before are not ranked with later ones.",
            "yellow",
        )


def check_reproduction(frame: Frame, runs: Sequence[Run]) -> None:
    """Where the snapshot was made, the stored run is the run of record, and there is nothing to check."""
    if frame.manifest.erased:
        note_erasures(frame)
        return
    for run in runs if frame.restored else ():
        if (recorded := run_of_record(frame, run.audience)) is None:
            continue
        if recorded.run_id != run.run_id:
            note(
                f"{run.audience}: this is not the method of bundle {frame.id}, which scored "
                f"{recorded.summary.ndam['audience']:.3f}; `hindcast leaderboard` has both."
            )
        elif where := first_difference(run, recorded):
            versions = ", ".join(
                f"{name} {version}" for name, version in frame.manifest.versions.items()
            )
            raise RefusalError(
                f"{run.audience} does not reproduce bundle {frame.id}, first at {where}; install the versions that "
                f"made it: {versions}."
            )
        else:
            note(f"{run.audience}: every figure of bundle {frame.id} is reproduced.", "")


def show_frame(frame: Frame, *, as_json: bool) -> None:
    audiences, facts = [], []
    for name in frame.audiences():
        bench = read_document(bench_path(frame.store.for_audience(name)), Bench)
        judged = sum(map(len, bench.judgements.grades.values())) if bench.judgements else 0
        if census := (real := frame.real_answers(name)).census:
            taken = Slice(**dict(census), questions=len(real.answers), reviews_id=frame.id)
            about = {
                "audience": name,
                "as_of": str(frame.as_of(name)),
                "concepts": len(bench.concepts.kept),
                "judgements": judged,
            }
            audiences.append(
                about
                | taken.model_dump(mode="json", include={"timestamp", "platforms", "questions"})
            )
            retrieval = f"{wording.counted(len(bench.concepts.kept), 'concept')} and {wording.counted(judged, 'judgement')}."
            facts.append(
                Fact(
                    name, f"As of {frame.as_of(name)}: {wording.slice_sentence(taken)} {retrieval}"
                )
            )
    if as_json:
        brief = frame.manifest.model_dump(
            mode="json", include={"name", "version", "kind", "frozen_at", "erased"}
        )
        emit_json(
            json.dumps(brief | {"frame_id": frame.id, "audiences": audiences}, ensure_ascii=False)
        )
    else:
        if frame.manifest.erased:
            lost = wording.counted(frame.manifest.erased, "review")
            facts.append(
                Fact(
                    "Erased",
                    f"It has lost {lost}; runs from before are not ranked with later ones.",
                    "yellow",
                )
            )
        show_facts(f"{frame.label}, frozen on {wording.day(frame.manifest.frozen_at)}", facts)


def show_bundle(manifest: BundleManifest, opening: str, *, as_json: bool) -> None:
    if as_json:
        emit_json(manifest.model_dump_json())
        return
    say(f"{opening} bundle {manifest.bundle_id} ({manifest.name}).", "bold", wrap=False)
    for each in manifest.datasets:
        say(f"  {each.audience} as of {each.as_of}: NDAM {each.ndam:.3f}, run {each.run_id}")
        if not each.leakage_safe:
            say(f"  {wording.leakage_sentence(each)}", "yellow")
