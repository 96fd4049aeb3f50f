"""The badge: the score with its verdict, for an SVG and for a shields.io endpoint."""

from dataclasses import dataclass

from pipelines.publishing.report import Findings
from pipelines.publishing.wording import leakage_label, partly_abstained, percent

_GREEN, _RED, _BLUE, _GREY = "1d7048", "b3401c", "0b5cad", "6b7078"
_CLAIMS = {
    "beats": ("beats {}", _GREEN),
    "loses": ("loses to {}", _RED),
    "too close to call": ("too close to call against {}", _BLUE),
    "the same": ("the same as {}", _BLUE),
    None: ("no verdict against {}", _GREY),
}


@dataclass(frozen=True)
class Badge:
    label: str
    message: str
    colour: str

    @classmethod
    def of(cls, label: str, findings: Findings, period: str) -> "Badge":
        """`period` is what the recent prior repeats. Any caveat turns the badge grey."""
        headline = findings.headline
        if headline is None:
            return cls(label, "pending", _GREY)
        against = headline.versus["recent_prior"]
        claim, colour = _CLAIMS[against.verdict if against else None]
        if headline.answered_share["audience"] < 1:
            claim += f" on {percent(headline.answered_share['audience'])} answered"
        if partly_abstained(headline, "audience"):
            claim += f" with {percent(headline.coverage['audience'])} coverage"
        caveats = []
        if not headline.leakage_safe:
            caveats.append(f"{leakage_label(headline)}: {headline.leakage_reason}")
        if headline.simulated:
            caveats.append("simulated")
        if headline.stale:
            caveats.append("stale")
        parts = [
            f"NDAM {headline.ndam['audience']:.3f}",
            claim.format(f"repeating {period}"),
            *caveats,
        ]
        return cls(label, " · ".join(parts), _GREY if caveats else colour)

    def endpoint(self) -> dict[str, object]:
        return {
            "schemaVersion": 1,
            "label": self.label,
            "message": self.message,
            "color": self.colour,
        }
