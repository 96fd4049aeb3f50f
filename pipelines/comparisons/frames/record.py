"""A snapshot's runs of record, and checking that a later run reproduces their figures."""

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
"""Another processor may add floats in another order, and so round differently."""
_FIGURES = {"holdout", "summary", "questions", "leak_alarm"}


class RecordedRuns(Document):
    run_ids: dict[str, str]


def write_record(frame: Frame, runs: Sequence[Run]) -> None:
    """Store the runs of record apart from other runs, so that a restored home must score again."""
    for run in runs:
        write_run(record_store(frame, run.audience), run)
    run_ids = {run.audience: run.run_id for run in runs}
    write_document(frame.root / "record.json", RecordedRuns(run_ids=run_ids))


def record_ids(frame: Frame) -> dict[str, str]:
    """The id of each audience's run of record. A frozen frame or unfinished snapshot has none."""
    path = frame.root / "record.json"
    return read_document(path, RecordedRuns).run_ids if path.exists() else {}


def record_store(frame: Frame, audience: str) -> AudienceStore:
    """The store that holds an audience's run of record."""
    return Store(frame.root / "record").for_audience(audience)


def run_of_record(frame: Frame, audience: str) -> Run | None:
    run_id = record_ids(frame).get(audience)
    return load_run(record_store(frame, audience), run_id) if run_id else None


def first_difference(run: Run, recorded: Run) -> str | None:
    """The path of the first figure that differs, such as "summary.ndam.audience", or None."""
    ours = run.model_dump(mode="json", include=_FIGURES)
    theirs = recorded.model_dump(mode="json", include=_FIGURES)
    return next(_differences("", ours, theirs), None)


def scores_follow_from_counts(run: Run) -> bool:
    """Whether rescoring a run gives its stored scores.

    Intervals are not compared, because they may differ with the version of NumPy.
    """
    try:
        rescored = rescore(run)
    except (ValueError, LookupError):
        return False
    return not any(_differences("", _scores(run), _scores(rescored)))


def _scores(run: Run) -> dict[str, object]:
    return run.model_dump(mode="json", include={"questions": True, "summary": {"ndam", "coverage"}})


def _differences(where: str, ours: object, theirs: object) -> Iterator[str]:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in theirs:
            yield from _differences(f"{where}.{key}", ours.get(key), theirs[key])
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            yield from _differences(f"{where}[{index}]", *pair)
    elif isinstance(ours, float) and isinstance(theirs, float):
        if not math.isclose(ours, theirs, abs_tol=_TOLERANCE):
            yield where.lstrip(".")
    elif ours != theirs:
        yield where.lstrip(".")


def configuration_of(settings: Settings) -> Configuration:
    """The settings that decide how a snapshot's audience answers."""
    llm = settings.llm
    model = llm.model if settings.personas.engine == "llm" else None
    return Configuration(
        personas=settings.personas,
        retriever=settings.retrieval.retriever,
        model=model,
        asking=Asking(**llm.model_dump(include=set(Asking.model_fields))) if model else None,
        facts=llm.facts(model) if model else None,
    )


def settings_toml(configuration: Configuration) -> str:
    """The text of a `hindcast.toml` under which the audience answers as in the snapshot."""
    sections = {
        "personas": configuration.personas.model_dump(),
        "retrieval": {"retriever": configuration.retriever},
    }
    if configuration.model and configuration.asking and configuration.facts:
        asking = configuration.asking.model_dump(exclude_none=True)
        facts = configuration.facts.model_dump(mode="json", exclude_none=True)
        sections["llm"] = {"model": configuration.model} | asking
        sections[f"llm.models.{_toml_value(configuration.model)}"] = facts
    lines = [
        "# The settings of a restored snapshot. Its frame fixes the hold-out, themes and questions."
    ]
    for name, section in sections.items():
        lines += ["", f"[{name}]"]
        lines += [f"{key} = {_toml_value(value)}" for key, value in section.items()]
    return "\n".join(lines) + "\n"


def _toml_value(value: object) -> str:
    """A value in TOML, which reads JSON's syntax but forbids a bare DEL character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
