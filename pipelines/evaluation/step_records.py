"""Which result of each step is current for one audience and as-of date, and what it was made from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pipelines.errors import DamageError, RefusalError
from pipelines.store.files import Document, read_document, write_document


class StepRecord(Document):
    status: Literal["done", "insufficient", "refused"]
    result: str
    """The name of the stored result or, for a refusal, its reason."""
    method: str
    reviews: str
    inputs: dict[str, str]
    """The result of each step that this one read."""


def read_step_record(path: Path) -> StepRecord:
    try:
        return read_document(path, StepRecord)
    except DamageError:
        raise DamageError(
            f"The working file {path} is damaged; delete it, which loses no run."
        ) from None


@dataclass(frozen=True)
class StepRecords:
    folder: Path
    method: str

    def record(self, step: str, entry: StepRecord) -> None:
        write_document(self.folder / f"{step}.json", entry)

    def entry(self, step: str) -> StepRecord | None:
        path = self.folder / f"{step}.json"
        return read_step_record(path) if path.exists() else None

    def trusted(self, *steps: str) -> dict[str, StepRecord]:
        """The steps' entries, provided that they and all their ancestors passed their checks and belong together."""
        lineage: dict[str, StepRecord] = {}
        for step in steps:
            self._trace(step, lineage)
        for step, entry in lineage.items():
            if entry.method != self.method:
                raise RefusalError(
                    f"{step} was made under other settings; rematerialise it and all downstream."
                )
            for parent, result in entry.inputs.items():
                if lineage[parent].result != result:
                    raise RefusalError(
                        f"{step} was made from an earlier {parent}; rematerialise it and all downstream."
                    )
        if len({entry.reviews for entry in lineage.values()}) > 1:
            roots = " and ".join(step for step, entry in lineage.items() if not entry.inputs)
            raise RefusalError(
                f"{roots} were made from different reviews; rematerialise them and all downstream."
            )
        return {step: lineage[step] for step in steps}

    def _trace(self, step: str, lineage: dict[str, StepRecord]) -> None:
        """Add the step's ancestors and then itself."""
        if step in lineage:
            return
        if (entry := self.entry(step)) is None:
            raise RefusalError(
                f"{step} has no result for this audience and date; materialise it first."
            )
        if entry.status == "refused":
            raise RefusalError(
                f"{step} failed its check, so nothing may read it until it passes: {entry.result}"
            )
        for parent in entry.inputs:
            self._trace(parent, lineage)
        lineage[step] = entry
