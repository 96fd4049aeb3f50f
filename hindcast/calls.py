"""What every public function does around its workflow: keep messages, and raise clear errors."""

import contextlib
import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from hindcast.arguments import PathLike, checked_path
from pipelines.config.input import ReadOptions
from pipelines.errors import HindcastError
from pipelines.method.llm.meter import MeteredCall, Usage
from pipelines.publishing.wording import usage_sentence
from pipelines.workflows.calling_program import keeping_sigterm_handler
from pipelines.workflows.failures import as_expected_error
from pipelines.workflows.workspace import Reporter, Workspace

_INGEST_ARGUMENTS = {*ReadOptions.model_fields, "per_file"}


@dataclass
class Messages(Reporter):
    """Keeps a workflow's notes and warnings for its result, and prints nothing."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        self.notes.append(text)

    def warn(self, warnings: Sequence[str]) -> None:
        self.warnings += warnings

    def note_model_calls(self, calls: Sequence[MeteredCall]) -> None:
        if calls:
            self.note(usage_sentence(Usage.of(calls)))


def open_workspace(home: PathLike | None, config: PathLike | None, messages: Messages) -> Workspace:
    """A workspace that starts no process, since each would run an unguarded script again."""
    home_path = None if home is None else checked_path("home", home)
    config_path = None if config is None else checked_path("config", config)
    return Workspace.open(home_path, config_path, messages)


@contextlib.contextmanager
def clear_errors(function: Callable[..., object], messages: Messages) -> Iterator[None]:
    """Raise each expected failure as a `HindcastError`, as a command would print it.

    There is then no result to hold the messages, so they become notes on the error.
    """
    try:
        with keeping_sigterm_handler():
            yield
    except Exception as error:
        expected = as_expected_error(error)
        if expected is None:
            raise
        for sentence in (*_argument_hints(expected, function), *messages.warnings, *messages.notes):
            expected.add_note(sentence)
        if expected is error:
            raise
        raise expected from error


def _argument_hints(error: HindcastError, function: Callable[..., object]) -> Iterator[str]:
    """For each command-line flag that the error names, say what Python calls it."""
    parameters = inspect.signature(function).parameters
    for flag in dict.fromkeys(re.findall(r"--[a-z]+(?:-[a-z]+)*", str(error))):
        name = "options" if flag == "--option" else flag.removeprefix("--").replace("-", "_")
        if name in parameters:
            yield f"In Python, {flag} is the argument {name}."
        elif name in _INGEST_ARGUMENTS:
            yield f"In Python, {flag} is the argument {name} of hindcast.ingest."
