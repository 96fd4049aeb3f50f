"""The schema.org Dataset markup that describes a page's figures to search engines."""

from collections.abc import Sequence

from pipelines.publishing import wording
from pipelines.publishing.breakdown import Overall
from pipelines.publishing.media import media_type
from pipelines.scoring.intervals import Interval
from pipelines.scoring.run import Run, leakage_of_runs


def dataset_markup(
    runs: Sequence[Run], figures: Overall, page: str, downloads: Sequence[str], base: str
) -> dict[str, object]:
    """The JSON-LD for a page. `page` and `downloads` are paths under the address `base`."""
    first = min(run.holdout.test_start for run in runs)
    verdict = wording.labelled_verdict(figures, leakage_of_runs(runs), wording.period(runs))
    questions = wording.counted(figures.questions, "question")
    labels = ", ".join(wording.combined_labels(runs))
    title = f"Synthetic audience accuracy: {wording.audiences_name(runs)}"
    if runs[0].simulated:
        title += " (simulated)"
    measured = {
        "NDAM": (figures.ndam["audience"], figures.interval["audience"]),
        "1-MAE": (figures.one_minus_mae["audience"], figures.one_minus_mae_interval),
        "Coverage": (figures.coverage["audience"], None),
        "Human ceiling": (figures.ceiling, None),
        "Noise limit": (figures.noise_limit, None),
    }
    against = figures.versus["recent_prior"]
    if against:
        measured["Lead in NDAM over repeating the last window"] = (
            against.difference,
            against.interval,
        )
    return {
        "@context": "https://schema.org",
        "@type": "Dataset",
        "name": title,
        "description": f"{verdict} Scored on {questions} about held-out app reviews ({labels}).",
        "url": base + page,
        "identifier": [run.run_id for run in runs],
        "dateModified": max(run.measured_at for run in runs).isoformat(),
        "temporalCoverage": f"{first}/{max(run.as_of for run in runs)}",
        "measurementTechnique": "Hold-out by time. Themes and sentiment are model-labelled.",
        "variableMeasured": [_variable(name, *figure) for name, figure in measured.items()],
        "distribution": [
            {"@type": "DataDownload", "encodingFormat": media_type(path), "contentUrl": base + path}
            for path in downloads
        ],
    }


def _variable(name: str, value: float, interval: Interval | None) -> dict[str, object]:
    variable: dict[str, object] = {"@type": "PropertyValue", "name": name, "value": value}
    if interval:
        variable["description"] = f"95% interval {wording.span(interval)}"
    return variable
