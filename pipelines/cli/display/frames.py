"""Printing frames, bundles, and whether a run reproduced a bundle."""

import json
from dataclasses import dataclass
from typing import Any

from pipelines.audits.retrieval.subjects import FrozenRetrieval, frozen_retrieval_path
from pipelines.cli.display.terminal import NDAM_EXPLAINED, Fact, emit_json, note, say, show_facts
from pipelines.comparisons.frames.bundle import BundleManifest
from pipelines.publishing import wording
from pipelines.scoring.frame import Frame
from pipelines.scoring.slices import Slice
from pipelines.store.files import read_document
from pipelines.workflows.frames import Reproduction


@dataclass(frozen=True)
class _AudienceContents:
    """What a frame holds for one audience."""

    audience: str
    as_of: str
    data_slice: Slice
    concepts: int
    judgements: int


def show_frame(frame: Frame, *, as_json: bool) -> None:
    audiences = _contents_of(frame)
    if as_json:
        document = frame.manifest.model_dump(
            mode="json", include={"name", "version", "kind", "frozen_at", "erased"}
        )
        document["frame_id"] = frame.id
        document["audiences"] = [_audience_json(contents) for contents in audiences]
        emit_json(json.dumps(document, ensure_ascii=False))
        return
    facts = [_audience_fact(contents) for contents in audiences]
    if frame.manifest.erased:
        lost = wording.counted(frame.manifest.erased, "review")
        warning = f"It has lost {lost}; runs from before are not ranked with later ones."
        facts.append(Fact("Erased", warning, "yellow"))
    show_facts(f"{frame.label}, frozen on {wording.day(frame.manifest.frozen_at)}", facts)


def _contents_of(frame: Frame) -> list[_AudienceContents]:
    audiences = []
    for name in frame.audiences():
        retrieval = read_document(
            frozen_retrieval_path(frame.store.for_audience(name)), FrozenRetrieval
        )
        real = frame.real_answers(name)
        if not real.census:
            continue
        grades = retrieval.judgements.grades if retrieval.judgements else {}
        data_slice = Slice(**dict(real.census), questions=len(real.answers), reviews_id=frame.id)
        audiences.append(
            _AudienceContents(
                audience=name,
                as_of=str(frame.as_of(name)),
                data_slice=data_slice,
                concepts=len(retrieval.concepts.kept),
                judgements=sum(len(graded) for graded in grades.values()),
            )
        )
    return audiences


def _audience_json(contents: _AudienceContents) -> dict[str, Any]:
    slice_fields = {"timestamp", "platforms", "questions"}
    return {
        "audience": contents.audience,
        "as_of": contents.as_of,
        "concepts": contents.concepts,
        "judgements": contents.judgements,
        **contents.data_slice.model_dump(mode="json", include=slice_fields),
    }


def _audience_fact(contents: _AudienceContents) -> Fact:
    reviews = wording.slice_sentence(contents.data_slice)
    concepts = wording.counted(contents.concepts, "concept")
    judgements = wording.counted(contents.judgements, "judgement")
    return Fact(
        contents.audience, f"As of {contents.as_of}: {reviews} {concepts} and {judgements}."
    )


def show_bundle(manifest: BundleManifest, opening: str, *, as_json: bool) -> None:
    """Print a bundle's figures, under a sentence that starts with `opening`."""
    if as_json:
        emit_json(manifest.model_dump_json())
        return
    say(f"{opening} bundle {manifest.bundle_id} ({manifest.name}).", "bold", wrap=False)
    for dataset in manifest.datasets:
        score = f"NDAM {dataset.ndam:.3f}, run {dataset.run_id}"
        say(f"  {dataset.audience} as of {dataset.as_of}: {score}")
        if not dataset.leakage_safe:
            say(f"  {wording.leakage_sentence(dataset)}", "yellow")
    say(NDAM_EXPLAINED, "dim")


def show_reproduction(result: Reproduction) -> None:
    recorded = result.recorded
    if result.same_method:
        note(f"{recorded.audience}: every figure of bundle {result.bundle_id} is reproduced.", "")
    else:
        note(
            f"{recorded.audience}: this is not the method of bundle {result.bundle_id}, which "
            f"scored {recorded.summary.ndam['audience']:.3f}; `hindcast leaderboard` has both."
        )
