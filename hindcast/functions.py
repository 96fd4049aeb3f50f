"""The public functions. Each checks its arguments, calls a workflow and wraps what it returns."""

from collections.abc import Iterable, Mapping

import polars as pl

from hindcast.arguments import (
    DateLike,
    PathLike,
    check_answerer,
    check_label,
    check_text,
    checked_budget,
    checked_claim,
    checked_count,
    checked_date,
    checked_options,
    checked_section,
)
from hindcast.calls import Messages, clear_errors, open_workspace
from hindcast.results.ask import AskResult
from hindcast.results.backtest import BacktestResult
from hindcast.results.ingest import IngestResult
from hindcast.results.run import RunResult
from hindcast.sources import Reviews, review_source
from pipelines.comparisons.trials.sealing import EntryReceipt
from pipelines.config.input import DateOrder, ReadOptions
from pipelines.config.llm import Mode
from pipelines.config.retrieval import Retriever
from pipelines.config.settings import Engine, HoldoutSettings, Overrides, PersonaKind, SplitKind
from pipelines.errors import InputError
from pipelines.reviews.ingestion.receipt import Receipt
from pipelines.scoring.run import Run
from pipelines.workflows.ask import ask_audience
from pipelines.workflows.backtest import execute_backtest, plan_backtest, require_complete
from pipelines.workflows.exchange import Answerer, Exchange, collect_answers, score_answers
from pipelines.workflows.frames import check_reproduction
from pipelines.workflows.ingest import ingest_reviews
from pipelines.workflows.labelling import Labelling
from pipelines.workflows.run import RunRequest, execute_run, plan_run, report_notes
from pipelines.workflows.trials.entering import Entrant, questions_and_reviews
from pipelines.workflows.trials.results import refresh_pages


def ingest(
    reviews: Reviews,
    *,
    audience: str | None = None,
    per_file: bool = False,
    dry_run: bool = False,
    map: Mapping[str, str] | None = None,
    platform: str | None = None,
    timezone: str | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    scale: str | None = None,
    home: PathLike | None = None,
    config: PathLike | None = None,
) -> IngestResult:
    """Store reviews without scoring them: all of them, or none. A second load changes nothing.

    Args:
        reviews: A file, a folder, a list of those, or a Polars or pandas frame. Only a date and a
            rating are required, and columns are recognised by their names.
        audience: Whose reviews they are. The default is the app that they name, else the file's
            name.
        per_file: Give each file that names no app an audience of its own.
        dry_run: Report how the reviews would be read, and store nothing.
        map: The column for a field, such as `{"text": "Kommentar"}`.
        platform: For reviews that show none, such as "ios".
        timezone: The zone of times that name none. The default is UTC.
        date_order: For dates such as 02/05/25.
        encoding: For files that are not Unicode, such as "cp1250".
        scale: The ratings' range, such as "0-10". The default is "1-5".
        home: Where everything is kept. The default is $HINDCAST_HOME, else `.hindcast`.
        config: A settings file to use in place of the home's `hindcast.toml`.
    """
    messages = Messages()
    with clear_errors(ingest, messages):
        check_text(audience=audience)
        options = checked_section(
            ReadOptions,
            map=dict(map) if isinstance(map, Mapping) else map,
            platform=platform,
            timezone=timezone,
            date_order=date_order,
            encoding=encoding,
            scale=scale,
        )
        workspace = open_workspace(home, config, messages)
        receipts = ingest_reviews(
            workspace, review_source(reviews), audience, options, per_file=per_file, dry_run=dry_run
        )
    return IngestResult.of(receipts, messages)


def run(
    reviews: "Reviews | None" = None,
    *,
    audience: str | None = None,
    as_of: DateLike | None = None,
    frame: str | None = None,
    earlier_windows: int | None = None,
    test_days: int | None = None,
    train_start: DateLike | None = None,
    train_end: DateLike | None = None,
    personas: PersonaKind = "leakage-safe",
    split: SplitKind = "time",
    retriever: Retriever | None = None,
    engine: Engine | None = None,
    model: str | None = None,
    mode: Mode | None = None,
    budget: float | None = None,
    offline: bool = False,
    home: PathLike | None = None,
    config: PathLike | None = None,
) -> RunResult:
    """Hide an audience's latest reviews, score it on them and publish the report.

    Too few reviews is not an error: the result's `ndam` is None, and `no_score_reason` says why.
    An argument that changes the method makes an experiment, which leaves the report alone.

    Args:
        reviews: Reviews of one audience to store first, in any form that `ingest` takes.
        audience: The audience to score. The default is that of `reviews`, else the only one.
        as_of: The last day of the test window. The default is the newest review's.
        frame: A frozen frame or a snapshot, in place of today's reviews.
        earlier_windows: Also score those of this many windows before that lack a run, for a
            track record. The default is 8, or 0 for a language model or an experiment.
        test_days: The length of the test window.
        train_start: The first day of training.
        train_end: The last day of training.
        personas: "production" personas also see the hidden reviews.
        split: "random" hides reviews at random, to see how much that flatters.
        retriever: How the local engine finds near matches.
        engine: How personas answer: "local", or "llm" for a language model.
        model: The language model, at $OPENAI_BASE_URL with $OPENAI_API_KEY.
        mode: How the model gives a distribution.
        budget: The most to spend on the model, at the prices in the settings.
        offline: Use only the model's stored replies.
        home: Where everything is kept. The default is $HINDCAST_HOME, else `.hindcast`.
        config: A settings file to use in place of the home's `hindcast.toml`.
    """
    messages = Messages()
    with clear_errors(run, messages):
        check_text(audience=audience, frame=frame)
        overrides = checked_section(
            Overrides,
            test_days=None if test_days is None else checked_count("test_days", test_days),
            train_start=checked_date("train_start", train_start),
            train_end=checked_date("train_end", train_end),
            personas=personas,
            split=split,
            retriever=retriever,
            engine=engine,
            model=model,
            mode=mode,
        )
        request = RunRequest(
            reviews=None if reviews is None else review_source(reviews),
            audience=audience,
            as_of=checked_date("as_of", as_of),
            frame=frame,
            earlier_windows=checked_section(
                HoldoutSettings, earlier_windows=earlier_windows
            ).earlier_windows,
            overrides=overrides,
            budget=checked_budget(budget),
            offline=bool(offline),
        )
        workspace = open_workspace(home, config, messages)
        plan = plan_run(workspace, request)
        if len(plan.audiences) > 1:
            raise InputError(
                f"These reviews are of several audiences ({', '.join(plan.audiences)}), and run "
                "scores one; store any new reviews with ingest, and then run each audience."
            )

        receipts: list[Receipt] = []
        (outcome,) = execute_run(plan, receipts.append, messages.note_model_calls)
        if isinstance(outcome, Run):
            messages.notes += report_notes(workspace.home, workspace.settings, outcome)
            if plan.frame:
                check_reproduction(workspace, plan.frame, [outcome])
    ingested = IngestResult.of(receipts, Messages()) if receipts else None
    return RunResult.of(outcome, workspace.home, messages, ingested)


def backtest(
    *,
    audience: str | None = None,
    as_of: DateLike | None = None,
    count: int = 4,
    every: int | None = None,
    engine: Engine | None = None,
    model: str | None = None,
    mode: Mode | None = None,
    budget: float | None = None,
    offline: bool = False,
    home: PathLike | None = None,
    config: PathLike | None = None,
) -> BacktestResult:
    """Score an audience at several past dates, and publish its track record.

    A date that cannot be scored does not stop the others. Its row has nulls and a reason.

    Args:
        audience: The audience to score. The default is the only one.
        as_of: The newest date. The default is the newest review's.
        count: How many dates.
        every: The days between dates. The default is the length of the test window.

    The other arguments are those of `run`. The budget is for all the dates together.
    """
    messages = Messages()
    with clear_errors(backtest, messages):
        check_text(audience=audience)
        workspace = open_workspace(home, config, messages)
        plan = plan_backtest(
            workspace,
            checked_section(Overrides, engine=engine, model=model, mode=mode),
            audience=audience,
            as_of=checked_date("as_of", as_of),
            every=None if every is None else checked_count("every", every),
            count=checked_count("count", count),
            budget=checked_budget(budget),
            offline=bool(offline),
        )
        result = execute_backtest(plan, on_model_calls=messages.note_model_calls)
        if result.model_error:
            require_complete(plan, result)
    return BacktestResult.of(plan, result, messages)


def ask(
    question: str,
    options: Iterable[str | int] = (),
    *,
    audience: str | None = None,
    as_of: DateLike | None = None,
    engine: Engine | None = None,
    model: str | None = None,
    mode: Mode | None = None,
    budget: float | None = None,
    offline: bool = False,
    home: PathLike | None = None,
    config: PathLike | None = None,
) -> AskResult:
    """Put a new question to an audience, and get its answer beside its measured accuracy.

    Too little evidence is not an error: the shares are null, and `abstention` says why.

    Args:
        question: The question, such as "How would you rate the search?".
        options: Two or more answers to choose from. Without any, they follow from the question.
        audience: The audience to ask. The default is the only one.
        as_of: The last day of reviews to use. The default is the newest review's.

    The other arguments are those of `run`.
    """
    messages = Messages()
    with clear_errors(ask, messages):
        check_text(question=question, audience=audience)
        answer = ask_audience(
            open_workspace(home, config, messages),
            question or "",
            checked_options(options),
            checked_section(Overrides, engine=engine, model=model, mode=mode),
            audience=audience,
            as_of=checked_date("as_of", as_of),
            budget=checked_budget(budget),
            offline=bool(offline),
        )
    return AskResult.of(answer)


def labelled_reviews(
    *,
    audience: str | None = None,
    as_of: DateLike | None = None,
    home: PathLike | None = None,
    config: PathLike | None = None,
) -> pl.DataFrame:
    """A row for each review up to the date, with its `persona`, its `themes` and its tones.

    The labels are those of a run of that date, and are model-labelled. The arguments are those of
    `run`.
    """
    messages = Messages()
    with clear_errors(labelled_reviews, messages):
        check_text(audience=audience)
        workspace = open_workspace(home, config, messages)
        return Labelling.of(workspace, audience, checked_date("as_of", as_of)).table()


def score(
    answerer: Answerer,
    *,
    name: str,
    audience: str | None = None,
    as_of: DateLike | None = None,
    frame: str | None = None,
    home: PathLike | None = None,
    config: PathLike | None = None,
) -> RunResult:
    """Score an audience of your own beside the same baselines, as an experiment.

    With too few reviews there is nothing to ask it, and `RefusalError` is raised.

    Args:
        answerer: An object with a method `answer(question, reviews)`, which is given the training
            reviews and returns a share for each of `question.options`, or None to abstain.
        name: What to call the answerer in the results.

    The other arguments are those of `run`.
    """
    messages = Messages()
    with clear_errors(score, messages):
        check_text(audience=audience, frame=frame)
        check_answerer(answerer)
        check_label("name", name)
        workspace = open_workspace(home, config, messages)
        exchange = Exchange.open(workspace, audience, frame)
        day = checked_date("as_of", as_of) or exchange.newest_day
        prepared = exchange.prepare(day)
    # The answerer's own errors pass unchanged.
    answers = collect_answers(answerer, prepared.questionnaire, prepared.training)
    with clear_errors(score, messages):
        scored = score_answers(exchange, name, answers, day)
    return RunResult.of(scored, workspace.home, messages)


def submit(
    trial: str,
    answerer: Answerer,
    *,
    name: str,
    claim: float | None = None,
    round: int | None = None,
    home: PathLike | None = None,
    config: PathLike | None = None,
) -> EntryReceipt:
    """Enter an audience of your own in a trial, and seal its answers.

    Once the window has begun, or if this name has entered the round, `RefusalError` is raised.

    Args:
        trial: The trial's name, as given to `hindcast trial open`.
        answerer: As for `score`. It is asked about each of the trial's audiences in turn.
        name: What to call the answerer in the result.
        claim: The NDAM that it claims, such as 0.92.
        round: The round to enter. The default is the one that is open.

    The other arguments are those of `run`.
    """
    messages = Messages()
    with clear_errors(submit, messages):
        check_text(trial=trial)
        check_answerer(answerer)
        check_label("name", name)
        number = None if round is None else checked_count("round", round)
        workspace = open_workspace(home, config, messages)
        entrant = Entrant.of(workspace, trial, name, checked_claim(claim), number)
        open_round = entrant.round_to_answer()
        given = questions_and_reviews(open_round)
    # The answerer's own errors pass unchanged.
    answers = {audience: collect_answers(answerer, *own) for audience, own in given.items()}
    with clear_errors(submit, messages):
        receipt = entrant.submit_answers(open_round, answers)
        refresh_pages(workspace, entrant.trial)
    return receipt
