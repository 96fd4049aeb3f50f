"""For one audience and as-of date, each step's current result and what it was made from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pipelines.errors import DamageError, RefusalError
from pipelines.store.files import Document, read_document, write_document

WHOLE_PARTITION = "materialise the whole partition, as the job evaluate does."
"""The cure for an input that is missing, or cannot be made again as part of a run."""


class Lineage(Document):
    """What a step's result was made from."""

    method: str
    """The digest of the method."""
    reviews: str
    """The digest of the reviews."""
    inputs: dict[str, str]
    """For each step that this one read, the name of the result that it read."""


class StepRecord(Lineage):
    status: Literal["done", "insufficient", "refused"]
    result: str
    """The name of the result's file in `work/` or, for a refusal, the reason."""


def read_step_record(path: Path) -> StepRecord:
    try:
        return read_document(path, StepRecord)
    except DamageError:
        raise DamageError(
            f"The working file {path} is damaged; delete it, which loses no run."
        ) from None


@dataclass(frozen=True)
class StepRecords:
    """The folder of one evaluation's step records."""

    folder: Path
    method: str
    """The digest of the method that the results must have been made under."""

    def record(self, step: str, record: StepRecord) -> None:
        write_document(self.folder / f"{step}.json", record)

    def entry(self, step: str) -> StepRecord | None:
        """The step's record, trusted or not, or None if the step has never run."""
        path = self.folder / f"{step}.json"
        return read_step_record(path) if path.exists() else None

    def trusted(self, *steps: str) -> dict[str, StepRecord]:
        """The steps' records, if they and their ancestors passed and belong together."""
        records: dict[str, StepRecord] = {}
        for step in steps:
            self._add_with_ancestors(step, records)
        for step, record in records.items():
            if record.method != self.method:
                raise RefusalError(f"{step} was made under other settings; {WHOLE_PARTITION}")
            for parent, result in record.inputs.items():
                if records[parent].result != result:
                    raise RefusalError(
                        f"{step} was made from an earlier {parent}; {WHOLE_PARTITION}"
                    )
        if len({record.reviews for record in records.values()}) > 1:
            roots = " and ".join(step for step, record in records.items() if not record.inputs)
            raise RefusalError(f"{roots} were made from different reviews; {WHOLE_PARTITION}")
        return {step: records[step] for step in steps}

    def _add_with_ancestors(self, step: str, records: dict[str, StepRecord]) -> None:
        """Add the records of the step's ancestors, and then its own."""
        if step in records:
            return
        record = self.entry(step)
        if record is None:
            raise RefusalError(
                f"{step} has no result for this audience and date; {WHOLE_PARTITION}"
            )
        if record.status == "refused":
            raise RefusalError(
                f"{step} failed its check, so nothing may read it until it passes: {record.result}"
            )
        for parent in record.inputs:
            self._add_with_ancestors(parent, records)
        records[step] = record
