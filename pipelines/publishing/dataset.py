"""schema.org's Dataset, for search engines, from the figures on the page."""

import datetime as dt
from collections.abc import Sequence

from pipelines.publishing import wording
from pipelines.publishing.breakdown import Overall
from pipelines.publishing.media import media_type
from pipelines.scoring.run import Run, leakage_of_runs


def dataset(
    runs: Sequence[Run], figures: Overall, page: str, downloads: Sequence[str], base: str
) -> dict[str, object]:
    """Paths are from the site's root, which is at `base`."""
    first: dt.date = min(run.holdout.test_start for run in runs)
    verdict = wording.labelled_verdict(figures, leakage_of_runs(runs), wording.period(runs))
    questions, kinds = (
        wording.counted(figures.questions, "question"),
        ", ".join(wording.kinds_of(runs)),
    )
    measured = {
        "NDAM": (figures.ndam["audience"], figures.interval["audience"]),
        "1-MAE": (figures.one_minus_mae["audience"], figures.one_minus_mae_interval),
        "Coverage": (figures.coverage["audience"], None),
        "Human ceiling": (figures.ceiling, None),
        "Noise limit": (figures.noise_limit, None),
    }
    if against := figures.versus["recent_prior"]:
        measured["Lead in NDAM over repeating the last window"] = (
            against.difference,
            against.interval,
        )
    return {
        "@context": "https://schema.org",
        "@type": "Dataset",
        "name": f"Synthetic audience accuracy: {wording.whose(runs)}{' (simulated)' * runs[0].simulated}",
        "description": f"{verdict} Scored on {questions} about held-out app reviews ({kinds}).",
        "url": base + page,
        "identifier": [run.run_id for run in runs],
        "dateModified": max(run.measured_at for run in runs).isoformat(),
        "temporalCoverage": f"{first}/{max(run.as_of for run in runs)}",
        "measurementTechnique": "Hold-out by time. Themes and sentiment are model-labelled.",
        "variableMeasured": [
            {"@type": "PropertyValue", "name": name, "value": value}
            | ({"description": f"95% interval {wording.span(interval)}"} if interval else {})
            for name, (value, interval) in measured.items()
        ],
        "distribution": [
            {"@type": "DataDownload", "encodingFormat": media_type(path), "contentUrl": base + path}
            for path in downloads
        ],
    }
