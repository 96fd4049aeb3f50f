"""Printing what `hindcast verify` found."""

from pipelines.cli.display.terminal import emit_json, say
from pipelines.publishing.verifying import Verification
from pipelines.publishing.wording import counted

_MAX_DIFFERENCES = 10


def show_verification(result: Verification, *, as_json: bool) -> None:
    if as_json:
        emit_json(result.model_dump_json())
    elif not result.differences:
        runs = counted(result.runs, "stored run")
        if result.seals:
            say(
                f"Every seal holds, on {result.seals:,} entries."
                if result.seals > 1
                else "The one seal holds."
            )
        say(f"Every figure holds, in {runs} and {result.files:,} published files.")
    else:
        for difference in result.differences[:_MAX_DIFFERENCES]:
            place = ", ".join(part for part in (difference.file, difference.where) if part)
            say(place, "bold", wrap=False)
            say(f"  found     {difference.found}", wrap=False)
            say(f"  expected  {difference.expected}", wrap=False)


def failure_message(result: Verification) -> str:
    """What did not hold, and what to do about it."""
    if result.seals is None:
        return "A trial is not as it was sealed; restore what has changed from a backup."
    if result.files is None:
        runs = counted(len(result.differences), "stored run")
        return (
            f"{runs} did not hold; restore each from a backup, or delete it and run "
            "`hindcast refresh`."
        )
    files = counted(len(result.differences), "published file")
    if result.site_is_behind:
        return (
            f"{files} did not hold, and the runs, the settings or Hindcast have changed since the "
            "site was drawn; run `hindcast publish` and verify again."
        )
    return f"{files} did not hold; find what changed the site, and run `hindcast publish --afresh`."
