"""The entry point, and the one place where a failure becomes a sentence and an exit status."""

import atexit
import gc
import io
import os
import signal
import sys

import click

from pipelines.cli.commands import (
    ask,
    audit,
    backtest,
    cleanup,
    erase,
    exchange,
    extension,
    frame,
    ingest,
    init,
    leaderboard,
    nightly,
    personas,
    publish,
    pull,
    refresh,
    run,
    serve,
    status,
    themes,
    trial,
    ui,
    undo,
    verify,
)
from pipelines.cli.display.terminal import complain
from pipelines.cli.sections import SectionedGroup
from pipelines.errors import InputError
from pipelines.processes import GC_THRESHOLD, SWITCH_INTERVAL
from pipelines.workflows.failures import as_expected_error

COMMANDS = {
    "Start here": [run.run, ingest.ingest, backtest.backtest, ask.ask, serve.serve],
    "Fetch and correct reviews": [pull.pull, undo.undo, undo.redo, erase.erase],
    "Read and check results": [
        status.status,
        themes.themes,
        personas.personas,
        themes.export,
        verify.verify,
        audit.audit,
        extension.extension,
    ],
    "Compare audiences and methods": [
        trial.trial,
        exchange.exchange,
        frame.frame,
        leaderboard.leaderboard,
        leaderboard.compare,
    ],
    "Keep it running": [
        init.init,
        ui.ui,
        nightly.nightly,
        refresh.refresh,
        publish.publish,
        cleanup.gc,
    ],
}
"""Every command, under its heading in `hindcast --help`. A new command is added here."""

# A shell reports 128 plus the number of the signal.
_INTERRUPTED = 130
_BROKEN_PIPE = 141


@click.group(
    cls=SectionedGroup,
    sections=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 done, 1 refused by a check or gate, too few reviews or a failed model, "
    "2 unusable input.",
)
@click.version_option(package_name="hindcast")
def hindcast() -> None:
    """Can this synthetic audience be trusted?

    Hindcast hides an app's latest reviews, has personas built from the earlier ones answer
    questions about them, and publishes how they did. Start with `hindcast run --sample`.
    """


def main(arguments: list[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    _configure_process()
    try:
        return hindcast.main(arguments, prog_name="hindcast", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return InputError.exit_status
    except click.UsageError as error:
        complain(_usage_sentence(error))
        return InputError.exit_status
    except BrokenPipeError:
        # The reader has gone, as `head` does. Leave nothing to be flushed to it.
        sys.stdout = sys.stderr
        return _BROKEN_PIPE
    except click.Abort:
        complain("Interrupted; nothing stored was harmed, so run it again to finish.")
        return _INTERRUPTED
    except Exception as error:
        expected = as_expected_error(error)
        if expected is None:
            raise
        complain(str(expected))
        return expected.exit_status


def _configure_process() -> None:
    """Make the process-wide settings that suit a command, and that a library must not make."""
    # By default, garbage collection takes seconds while the libraries load, and again on exit.
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)
    sys.setswitchinterval(SWITCH_INTERVAL)
    # The matrices are small, and OpenBLAS keeps its idle threads spinning.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A result must not be lost because the locale cannot encode one of its characters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # Treat a closed terminal as Ctrl-C, so that no Dagster run stays marked as started.
    if signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGINT))


def _usage_sentence(error: click.UsageError) -> str:
    command = error.ctx.command_path if error.ctx else "hindcast"
    problem = error.format_message().rstrip(".")
    if problem.endswith("?"):
        return f"{problem} See `{command} --help`."
    return f"{problem}; see `{command} --help`."
