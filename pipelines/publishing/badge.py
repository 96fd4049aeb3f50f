"""The badge: the score with its verdict, for an SVG and for a shields.io endpoint."""

from dataclasses import dataclass

from pipelines.publishing.report import Findings
from pipelines.publishing.verdict_wording import HISTORY, extent
from pipelines.publishing.wording import leakage_label, percent
from pipelines.scoring.conclusion import Conclusion
from pipelines.scoring.findings import Finding
from pipelines.scoring.pooling import LEAST_WINDOWS

_GREEN, _RED, _BLUE, _GREY = "1d7048", "b3401c", "0b5cad", "6b7078"
_CLAIMS: dict[Finding, tuple[str, str]] = {
    "beats": (f"beats {HISTORY}", _GREEN),
    "barely beats": (f"barely beats {HISTORY}", _BLUE),
    "no better": (f"no better than {HISTORY}", _BLUE),
    "the same": (f"the same as {HISTORY}", _BLUE),
    "loses": (f"loses to {HISTORY}", _RED),
    "not enough evidence": (f"not enough evidence yet against {HISTORY}", _GREY),
}


@dataclass(frozen=True)
class Badge:
    label: str
    message: str
    colour: str

    @classmethod
    def of(cls, label: str, findings: Findings) -> "Badge":
        """The badge of a report. Any caveat turns it grey."""
        headline = findings.headline
        if headline is None:
            return cls(label, "pending", _GREY)
        claim, colour = _claim(headline.conclusion)
        caveats = []
        if not headline.leakage_safe:
            caveats.append(f"{leakage_label(headline)}: {headline.leakage_reason}")
        if headline.simulated:
            caveats.append("simulated")
        if headline.stale:
            caveats.append("stale")
        parts = [f"NDAM {headline.ndam['audience']:.3f}", claim, *caveats]
        return cls(label, " · ".join(parts), _GREY if caveats else colour)

    def endpoint(self) -> dict[str, object]:
        return {
            "schemaVersion": 1,
            "label": self.label,
            "message": self.message,
            "color": self.colour,
        }


def _claim(conclusion: Conclusion) -> tuple[str, str]:
    """The verdict in a few words, and its colour. Only a track record can make that green."""
    overall = conclusion.overall
    if overall is None:
        return f"no verdict against {HISTORY}", _GREY
    claim, colour = _CLAIMS[overall.finding]
    if colour == _GREEN and overall.fewest_windows < LEAST_WINDOWS:
        colour = _BLUE
    claim += f" {extent(overall)}"
    if conclusion.answered_share < 1:
        claim += f" on {percent(conclusion.answered_share)} answered"
    if conclusion.coverage < conclusion.answered_share:
        claim += f" with {percent(conclusion.coverage)} coverage"
    return claim, colour
