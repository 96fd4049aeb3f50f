"""Can this synthetic audience be trusted? Score it against real reviews that it never saw.

    import hindcast

    result = hindcast.run("reviews.csv")
    print(result)
    result.scores  # A Polars frame.

These functions do what the commands of the same names do, in the same home. See docs/python.md.
"""

from hindcast.functions import ask, backtest, ingest, labelled_reviews, run, score, submit
from hindcast.results.ask import AskResult
from hindcast.results.backtest import BacktestResult
from hindcast.results.ingest import IngestResult
from hindcast.results.run import RunResult
from pipelines.comparisons.trials.sealing import EntryReceipt
from pipelines.errors import HindcastError, InputError, ModelError, RefusalError
from pipelines.method.questions.family import Question
from pipelines.workflows.exchange import Answerer

__all__ = [
    "Answerer",
    "AskResult",
    "BacktestResult",
    "EntryReceipt",
    "HindcastError",
    "IngestResult",
    "InputError",
    "ModelError",
    "Question",
    "RefusalError",
    "RunResult",
    "ask",
    "backtest",
    "ingest",
    "labelled_reviews",
    "run",
    "score",
    "submit",
]
