"""schema.org's Dataset, for search engines, from the figures on the page."""

import datetime as dt
from collections.abc import Sequence

from pipelines.publishing import wording
from pipelines.publishing.breakdown import Overall
from pipelines.scoring.run import Run

_MEDIA = {"json": "application/json", "csv": "text/csv", "parquet": "application/vnd.apache.parquet"}


def dataset(runs: Sequence[Run], figures: Overall, page: str, downloads: Sequence[str], base: str) -> dict[str, object]:
    """Paths are from the site's root, which is at `base`."""
    first: dt.date = min(run.holdout.test_start for run in runs)
    kinds = dict.fromkeys(label for run in runs for label in wording.kind_of(run))
    measured = {
        "NDAM": (figures.ndam["audience"], figures.interval["audience"]),
        "1-MAE": (figures.one_minus_mae["audience"], figures.one_minus_mae_interval),
        "Coverage": (figures.coverage["audience"], None),
        "NDAM of repeating the last window": (figures.ndam["recent_prior"], figures.interval["recent_prior"]),
        "Human ceiling": (figures.ceiling, None),
        "Noise limit": (figures.noise_limit, None),
    }
    return {
        "@context": "https://schema.org",
        "@type": "Dataset",
        "name": f"Synthetic audience accuracy: {wording.whose(runs)}{' (simulated)' * runs[0].simulated}",
        "description": (
            f"{wording.verdict_sentence(figures)} Scored on {wording.counted(figures.questions, 'question')} about "
            f"{sum(run.holdout.test_reviews for run in runs):,} held-out app reviews ({', '.join(kinds)})."
        ),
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
            {"@type": "DataDownload", "encodingFormat": _MEDIA[path.rpartition(".")[2]], "contentUrl": base + path}
            for path in downloads
        ],
    }
