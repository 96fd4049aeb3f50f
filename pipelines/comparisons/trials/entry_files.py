"""Reading an entrant's file for a round, and writing such a file for answers given in code."""

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence

from pipelines.comparisons.exchange.answer_file import AnswerFile, ParsedAnswers
from pipelines.comparisons.exchange.pack import pack_questions
from pipelines.comparisons.exchange.pack_files import as_sheet
from pipelines.comparisons.trials.terms import Terms
from pipelines.errors import InputError
from pipelines.method.answerers.answers import Answer
from pipelines.method.answerers.forecast.expected_error import Expected

_HEADER = ("audience", "question_id", "option", "share", "as_of")


def rounds_answered(answer_file: AnswerFile, rounds: Sequence[Terms]) -> list[Terms]:
    """The rounds that fit the file's audiences and dates. A file with no `as_of` may fit many."""
    audiences = sorted({name for terms in rounds for name in terms.audiences})
    last_days = [each.test_end for terms in rounds for each in terms.audiences.values()]
    dates = {
        audience: part.as_of(last_days)
        for audience, part in answer_file.by_audience(audiences).items()
    }
    fitting = [terms for terms in rounds if _fits(terms, dates)]
    if not fitting:
        listed = ", ".join(f"{name} as of {day}" if day else name for name, day in dates.items())
        raise InputError(
            f"{answer_file.path} answers {listed}, which is no round of {rounds[0].trial}; "
            "check that it answers this trial's pack."
        )
    return fitting


def read_answers(answer_file: AnswerFile, terms: Terms) -> dict[str, ParsedAnswers]:
    """The file's answers, for each audience of which it answers anything."""
    parts = answer_file.by_audience(list(terms.audiences))
    filled = {audience: part for audience, part in parts.items() if not part.is_blank_form}
    if not filled:
        raise InputError(f"{answer_file.path} is still blank; fill in its share column.")
    return {
        audience: part.answers(pack_questions(terms.audiences[audience].questionnaire))
        for audience, part in filled.items()
    }


def filled_form(
    terms: Terms,
    answers: Mapping[str, Mapping[str, Answer]],
    ranges: Mapping[str, Mapping[str, Expected]] | None = None,
) -> bytes:
    """The pack's form with these answers in it. Both mappings are by audience and question."""
    header = (*_HEADER, "low", "high") if ranges else _HEADER
    rows = []
    for audience, by_question in answers.items():
        own = terms.audiences[audience]
        for question in own.questions:
            expected = ranges[audience].get(question.id) if ranges else None
            shares = _shares(question.options, by_question[question.id])
            for position, (option, share) in enumerate(shares):
                bounds = (expected.low[position], expected.high[position]) if expected else ("", "")
                row = (audience, question.id, option, share, own.test_end, *bounds)
                rows.append(row[: len(header)])
    return as_sheet(header, rows)


def _fits(terms: Terms, dates: Mapping[str, dt.date | None]) -> bool:
    return all(
        audience in terms.audiences and day in (None, terms.audiences[audience].test_end)
        for audience, day in dates.items()
    )


def _shares(options: Sequence[str], answer: Answer) -> Iterator[tuple[str, float]]:
    """Each option with its share of the whole audience, and then the share that abstained."""
    if answer.shares is None:
        return
    for option, share in zip(options, answer.shares, strict=True):
        yield option, share * (1 - answer.abstained_weight)
    if answer.abstained_weight:
        yield "no answer", answer.abstained_weight
