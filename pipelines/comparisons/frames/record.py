"""A snapshot's figures of record, and whether a later run reproduces them."""

import json
import math
from collections.abc import Iterator, Sequence

from pipelines.config.llm import Asking
from pipelines.config.settings import Settings
from pipelines.scoring.archive import load_run, write_run
from pipelines.scoring.frame import Configuration, Frame
from pipelines.scoring.rescoring import rescore
from pipelines.scoring.run import Run
from pipelines.store.files import Document, read_document, write_document
from pipelines.store.store import AudienceStore, Store

_TOLERANCE = 1e-9
"""Another processor may add in another order."""
_FIGURES = {"holdout", "summary", "questions", "leak_alarm"}


class Recorded(Document):
    run_ids: dict[str, str]


def keep_record(frame: Frame, runs: Sequence[Run]) -> None:
    """Apart from the frame's other runs, so that a restored home has to work them out again."""
    for run in runs:
        write_run(record_shelf(frame, run.audience), run)
    write_document(
        frame.root / "record.json", Recorded(run_ids={run.audience: run.run_id for run in runs})
    )


def record_ids(frame: Frame) -> dict[str, str]:
    """By audience. Empty for a frozen frame, and for a snapshot whose making was cut short."""
    return (
        read_document(path, Recorded).run_ids
        if (path := frame.root / "record.json").exists()
        else {}
    )


def record_shelf(frame: Frame, audience: str) -> AudienceStore:
    return Store(frame.root / "record").for_audience(audience)


def run_of_record(frame: Frame, audience: str) -> Run | None:
    return (
        load_run(record_shelf(frame, audience), run_id)
        if (run_id := record_ids(frame).get(audience))
        else None
    )


def first_difference(run: Run, recorded: Run) -> str | None:
    ours, theirs = (each.model_dump(mode="json", include=_FIGURES) for each in (run, recorded))
    return next(_differences("", ours, theirs), None)


def holds_together(run: Run) -> bool:
    """Whether its scores follow from its own counts and answers. Intervals may differ with the version of NumPy."""
    try:
        again = rescore(run)
    except (ValueError, LookupError):
        return False
    ours, theirs = (
        each.model_dump(mode="json", include={"questions": True, "summary": {"ndam", "coverage"}})
        for each in (run, again)
    )
    return not any(_differences("", ours, theirs))


def _differences(where: str, ours: object, theirs: object) -> Iterator[str]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in theirs:
            yield from _differences(f"{where}.{key}", ours.get(key), theirs[key])
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for at, pair in enumerate(zip(ours, theirs, strict=True)):
            yield from _differences(f"{where}[{at}]", *pair)
    elif isinstance(ours, float) and isinstance(theirs, float):
        yield from [where.lstrip(".")] * (not math.isclose(ours, theirs, abs_tol=_TOLERANCE))
    elif ours != theirs:
        yield where.lstrip(".")


def configuration_of(settings: Settings) -> Configuration:
    llm, model = settings.llm, settings.llm.model if settings.personas.engine == "llm" else None
    return Configuration(
        personas=settings.personas,
        retriever=settings.retrieval.retriever,
        model=model,
        asking=Asking(**llm.model_dump(include=set(Asking.model_fields))) if model else None,
        facts=llm.facts(model) if model else None,
    )


def as_settings(configuration: Configuration) -> str:
    """A `hindcast.toml` that answers as the snapshot's runs did."""
    sections = {
        "personas": configuration.personas.model_dump(),
        "retrieval": {"retriever": configuration.retriever},
    }
    if configuration.model and configuration.asking and configuration.facts:
        sections["llm"] = {"model": configuration.model} | configuration.asking.model_dump(
            exclude_none=True
        )
        sections[f"llm.models.{_toml(configuration.model)}"] = configuration.facts.model_dump(
            mode="json", exclude_none=True
        )
    tables = (
        f"[{name}]\n" + "".join(f"{key} = {_toml(value)}\n" for key, value in each.items())
        for name, each in sections.items()
    )
    return (
        "# The settings of a restored snapshot. Its frame fixes the hold-out, themes and questions.\n\n"
        + "\n".join(tables)
    )


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
