"""Which dates are asked the new questions unprompted: one in each test window."""

import datetime as dt
import threading
from collections.abc import Sequence

from pipelines.config.settings import Method
from pipelines.evaluation.context import Evaluation
from pipelines.scoring.archive import current_run_id
from pipelines.scoring.unseen.archive import stored_unseen
from pipelines.scoring.unseen.scores import UnseenScores
from pipelines.store.store import AudienceStore


class UnseenDates:
    """Chooses among the dates that are about to be scored.

    An audience's choice is made once, so it cannot depend on which of its dates finishes first.
    """

    def __init__(self, partitions: Sequence[tuple[str, dt.date]]) -> None:
        self._partitions = partitions
        self._chosen: dict[str, set[dt.date]] = {}
        self._lock = threading.Lock()

    def is_due(self, evaluation: Evaluation) -> bool:
        """Whether to ask at this date. A language model costs money, so it must be told to."""
        if evaluation.method.llm:
            return False
        audience = evaluation.audience
        with self._lock:
            if audience not in self._chosen:
                days = {day for name, day in self._partitions if name == audience}
                self._chosen[audience] = _choose(evaluation.audience_store, evaluation.method, days)
        return evaluation.as_of in self._chosen[audience]


def _choose(audience_store: AudienceStore, method: Method, days: set[dt.date]) -> set[dt.date]:
    """The days that were asked before, and then, newest first, those that overlap no other."""
    chosen = {
        scores.as_of
        for scores in stored_unseen(audience_store)
        if scores.method_id == method.digest and _has_current_run(audience_store, scores)
    }
    for day in sorted(days, reverse=True):
        if all(abs((day - other).days) >= method.test_days for other in chosen):
            chosen.add(day)
    return chosen & days


def _has_current_run(audience_store: AudienceStore, scores: UnseenScores) -> bool:
    is_scored = (audience_store.scored / f"{scores.as_of}.json").exists()
    return is_scored and current_run_id(audience_store, scores.as_of) == scores.run_id
