"""The check that the report's runs are recent."""

from collections.abc import Sequence

from pipelines.evaluation.checks.suite import CheckResult
from pipelines.publishing.report import AudienceReport


def report_is_fresh(audiences: Sequence[AudienceReport]) -> CheckResult:
    """Check that no audience, public or private, has a stale run (`report.stale_after_days`)."""
    if not any(each.run for each in audiences):
        return CheckResult(
            False, "No audience has a scored run yet; ingest reviews and evaluate them."
        )
    stale = [f"{each.audience} ({each.run.as_of})" for each in audiences if each.stale and each.run]
    if not stale:
        return CheckResult(True, "Every scored audience has a recent run.")
    return CheckResult(
        False,
        f"The newest run is old for {', '.join(stale)}; check the nightly runs, "
        "or ingest newer reviews.",
    )
