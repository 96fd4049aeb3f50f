"""The schema.org Dataset markup that describes a page's figures to search engines."""

from collections.abc import Sequence

from pipelines.publishing import wording
from pipelines.publishing.breakdown import Overall
from pipelines.publishing.media import media_type
from pipelines.publishing.verdict_wording import HISTORY, extent, labelled_verdict
from pipelines.scoring.conclusion import Conclusion
from pipelines.scoring.intervals import Interval
from pipelines.scoring.run import Run


def dataset_markup(
    runs: Sequence[Run],
    figures: Overall,
    conclusion: Conclusion,
    page: str,
    downloads: Sequence[str],
    base: str,
) -> dict[str, object]:
    """The JSON-LD for a page. `page` and `downloads` are paths under the address `base`."""
    verdict = labelled_verdict(conclusion)
    questions = wording.counted(figures.questions, "question")
    labels = ", ".join(wording.combined_labels(runs, conclusion))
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
    pooled = conclusion.overall
    if pooled:
        measured[f"Lead in NDAM over {HISTORY}, {extent(pooled)}"] = (pooled.lead, pooled.interval)
    return {
        "@context": "https://schema.org",
        "@type": "Dataset",
        "name": title,
        "description": f"{verdict} Last scored on {questions} about held-out reviews ({labels}).",
        "url": base + page,
        "identifier": [run.run_id for run in runs],
        "dateModified": max(run.measured_at for run in runs).isoformat(),
        "temporalCoverage": f"{conclusion.first_day}/{conclusion.last_day}",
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
