"""The page that the signed-in app shows for a question from an audience's box."""

from pipelines.operations.asking import wording
from pipelines.operations.asking.answer import AudienceAnswer
from pipelines.publishing.page import Page
from pipelines.publishing.rendering import render


def answer_page(
    audience: str,
    question: str,
    options: str,
    outcome: AudienceAnswer | str,
    *,
    simulated: bool,
) -> bytes:
    """The box as it was filled in, and then the answer or else a mistake in the question."""
    return render(
        "answer.html",
        page=Page(f"audiences/{audience}/ask", simulated, signed_in=True),
        audience=audience,
        question=question,
        options=options,
        answer=outcome if isinstance(outcome, AudienceAnswer) else None,
        mistake=outcome if isinstance(outcome, str) else None,
        answer_wording=wording,
    )
