"""The scored dates that a run's verdict is pooled with."""

from collections import defaultdict
from collections.abc import Sequence

from pipelines.publishing.history import readable_history_of
from pipelines.scoring.conclusion import Conclusion, conclude
from pipelines.scoring.point import Point
from pipelines.scoring.run import Run
from pipelines.scoring.unseen.archive import stored_unseen
from pipelines.scoring.unseen.conclusion import UnseenConclusion, conclude_unseen
from pipelines.store.store import Store


def conclusion_of(store: Store, runs: Sequence[Run]) -> Conclusion:
    """The verdict over the track records of these runs, which are one of each audience."""
    return conclude({run.audience: series_of(store, run) for run in runs})


def unseen_conclusion_of(store: Store, runs: Sequence[Run]) -> UnseenConclusion | None:
    """The verdict on new questions for these runs' audiences and methods, if they have one."""
    windows = []
    for run in runs:
        run_ids = [point.run_id for point in series_of(store, run)]
        windows += stored_unseen(store.for_audience(run.audience), run_ids)
    return conclude_unseen(windows)


def series_of(store: Store, run: Run) -> list[Point]:
    """The audience's current runs of this run's method.

    An experiment is pooled with the same experiment at earlier dates. A second try at a date stands
    alone, so that it neither joins a track record nor borrows one.
    """
    own = Point.of(run)
    if run.frame != "live":
        return [own]
    history = readable_history_of(store.for_audience(run.audience))
    if not run.experiment:
        return [point for point in history.points if point.series_id == own.series_id] or [own]
    series = experiment_series(history.experiments).get(own.series_id, [])
    if run.run_id not in {point.run_id for point in series}:
        return [own]
    return [point for point in series if point.as_of <= run.as_of]


def experiment_series(experiments: Sequence[Point]) -> dict[str, list[Point]]:
    """One run for each date of each series, by `series_id`.

    Random splits are left out, since they hide the same reviews at different dates.
    """
    tries = defaultdict(list)
    for point in experiments:
        if point.split == "time":
            tries[point.series_id, point.as_of].append(point)
    series = defaultdict(list)
    for (series_id, _), at_one_date in sorted(tries.items()):
        series[series_id].append(_try_that_counts(at_one_date))
    return dict(series)


def _try_that_counts(tries: Sequence[Point]) -> Point:
    """The newest scoring of the first answers, since later ones were given knowing the score."""
    in_order = sorted(tries, key=lambda point: point.measured_at)
    return [point for point in in_order if point.method_id == in_order[0].method_id][-1]
