"""The workspace that a command gives to a workflow."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from pipelines.cli.display import terminal
from pipelines.config.home import Home
from pipelines.config.settings import Settings
from pipelines.workflows.workspace import Reporter, Workspace


class TerminalReporter(Reporter):
    """Prints a workflow's progress, notes and warnings to standard error."""

    @contextlib.contextmanager
    def working(self, task: str) -> Iterator[Callable[[str], None]]:
        with terminal.working(task) as show_step:
            yield show_step

    def note(self, text: str) -> None:
        terminal.note(text)

    def warn(self, warnings: Sequence[str]) -> None:
        terminal.warn(warnings)


def terminal_workspace(
    home: Home, settings: Settings, config: Path | None, *, verbose: bool = False
) -> Workspace:
    """A workspace that reports to the terminal, for settings that are already loaded."""
    return Workspace(home, settings, config, TerminalReporter(), verbose=verbose)


def open_workspace(home: Path | None, config: Path | None, *, verbose: bool = False) -> Workspace:
    """The workspace that a command's --home and --config options name."""
    workspace = Workspace.open(home, config, TerminalReporter())
    return dataclasses.replace(workspace, verbose=verbose)
