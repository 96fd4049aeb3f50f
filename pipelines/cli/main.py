"""The entry point, and the one place where a failure becomes a sentence and an exit status."""

import atexit
import gc
import io
import os
import signal
import sqlite3
import sys

import click

from pipelines.cli.commands import (
    ask,
    audit,
    backtest,
    cleanup,
    erase,
    exchange,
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
    ui,
    undo,
    verify,
)
from pipelines.cli.display.terminal import complain
from pipelines.errors import HindcastError, InputError, unusable


@click.group(
    commands=[
        run.run,
        ingest.ingest,
        pull.pull,
        undo.undo,
        undo.redo,
        erase.erase,
        backtest.backtest,
        personas.personas,
        ask.ask,
        exchange.exchange,
        frame.frame,
        leaderboard.leaderboard,
        leaderboard.compare,
        audit.audit,
        publish.publish,
        verify.verify,
        serve.serve,
        ui.ui,
        init.init,
        nightly.nightly,
        status.status,
        refresh.refresh,
        cleanup.gc,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 done, 1 refused by a check or gate, too few reviews or a failed model, 2 unusable input.",
)
@click.version_option(package_name="hindcast")
def hindcast() -> None:
    """Can this synthetic audience be trusted?

    Hindcast hides an app's latest reviews, has personas built from the earlier ones answer questions about them,
    and publishes how they did. Start with `hindcast run --sample`.
    """


def main(arguments: list[str] | None = None) -> int:
    gc.set_threshold(100_000)  # At the default, collecting while the libraries load takes seconds.
    atexit.register(gc.freeze)  # So does collecting them on the way out.
    os.environ.setdefault(
        "OPENBLAS_NUM_THREADS", "1"
    )  # The matrices are small, and its idle threads spin.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A result is not worth losing to a narrow locale.
    if (
        signal.getsignal(signal.SIGHUP) is signal.SIG_DFL
    ):  # A closed terminal must not leave a run marked as started.
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        return hindcast.main(arguments, prog_name="hindcast", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return InputError.exit_status
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "hindcast"
        complain(
            f"{error.format_message().rstrip('.')}; see `{command} --help`.".replace(
                "?; see", "? See"
            )
        )
        return InputError.exit_status
    except HindcastError as error:
        complain(str(error))
        return error.exit_status
    except BrokenPipeError:
        sys.stdout = (
            sys.stderr
        )  # The reader has gone, as `head` does; leave nothing to flush to it.
        return 141
    except OSError as error:
        complain(str(unusable(error)))
        return InputError.exit_status
    except click.Abort:
        complain("Interrupted; nothing stored was harmed, so run it again to finish.")
        return 130
    except Exception as error:
        if not (cause := _database_fault(error)):
            raise
        complain(
            f"Dagster's database in the home cannot be used ({cause}); check its free space and permissions."
        )
        return InputError.exit_status


def _database_fault(error: BaseException | None) -> str | None:
    """Dagster's storage wraps a full disk in several layers of its own."""
    seen = []
    while error and error not in seen:  # Dagster can make an error its own cause's cause.
        if isinstance(error, sqlite3.DatabaseError):
            return str(error)
        seen.append(error)
        error = error.__cause__ or error.__context__
    return None
