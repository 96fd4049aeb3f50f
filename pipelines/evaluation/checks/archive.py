"""Keeping each check's latest Great Expectations result in the store, for engineers to read."""

from collections.abc import Mapping
from pathlib import Path

import pydantic_core

from pipelines.evaluation.checks.suite import CheckResult
from pipelines.store.files import write_disposable


def store_validation(
    folder: Path, asset: str, check: str, result: CheckResult, about: Mapping[str, str]
) -> None:
    """Replace `ASSET.CHECK.json` in the folder. `about` says which data was validated."""
    if result.validation is None:
        remove_validation(folder, asset, check)
        return
    meta = result.validation["meta"] | {"hindcast": {"asset": asset, **about}}
    document = result.validation | {"meta": meta}
    content = pydantic_core.to_json(document, indent=2, inf_nan_mode="strings")
    write_disposable(folder / f"{asset}.{check}.json", content)


def remove_validation(folder: Path, asset: str, check: str) -> None:
    """Delete the result of a check that no longer applies, which would pass for a current one."""
    (folder / f"{asset}.{check}.json").unlink(missing_ok=True)
