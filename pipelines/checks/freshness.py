"""The check on the report."""

from pipelines.checks.suite import Finding
from pipelines.publishing.report import Report


def report_is_fresh(report: Report) -> Finding:
    """Every scored audience, public or private, has an as-of date within `report.stale_after_days`."""
    if report.headline is None:
        return Finding(False, "No audience has a scored run yet; ingest reviews and evaluate them.")
    if not (old := [f"{each.audience} ({each.run.as_of})" for each in report.audiences if each.stale and each.run]):
        return Finding(True, "Every scored audience has a recent run.")
    return Finding(
        False, f"The newest run is old for {', '.join(old)}; check the nightly runs, or ingest newer reviews."
    )
