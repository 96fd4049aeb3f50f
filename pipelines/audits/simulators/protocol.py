"""The interface of a simulator, and loading one that a user wrote."""

import contextlib
import importlib
import importlib.util
import sys
import sysconfig
import traceback
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from pydantic import Field

from pipelines.audits.simulators.trajectory import Event, Shown, StrictRecord, Unit, UserTrajectory
from pipelines.errors import HindcastError, InputError


class Prediction(StrictRecord):
    """Three probabilities, and a dwell in seconds. An outcome left as None is not predicted."""

    continued: Unit | None = None
    fast_swipe: Unit | None = None
    comment: Unit | None = None
    dwell: float | None = Field(None, ge=0)


@runtime_checkable
class Simulator(Protocol):
    """A model of individual users, which must accept users that it has not met.

    It may also implement `Stateful`, `Crediting` and `Retracting`.
    """

    def fit(self, training: Sequence[UserTrajectory], /) -> None:
        """Learn about users and items in general. `observe` later gets these events too."""

    def predict(self, user: str, shown: Shown, /) -> Prediction:
        """Predict what the user will do with the item that is shown."""

    def observe(self, user: str, event: Event, /) -> None:
        """Take in what the user really did."""


@runtime_checkable
class Stateful(Protocol):
    def state(self, user: str, /) -> Mapping[str, float]:
        """The user's current state, as named fields from 0 to 1."""


@runtime_checkable
class Crediting(Protocol):
    def credit(self, user: str, /) -> Mapping[str, float]:
        """How much the feedback that was just observed is about each event, by event id."""


@runtime_checkable
class Retracting(Protocol):
    def retract(self, user: str, event_id: str, /) -> None:
        """Behave from now on as if that event had come with no feedback."""


def checked_prediction(simulator: Simulator, user: str, shown: Shown) -> Prediction:
    """Ask a simulator for a prediction, which it may also return as a dict."""
    result = simulator.predict(user, shown)
    if not isinstance(result, Prediction | dict):
        raise TypeError(f"predict returned {type(result).__name__}, and not a Prediction")
    return Prediction.model_validate(result)


def load_simulator(name: str) -> Simulator:
    """Import `FILE.py:NAME` or `MODULE:NAME`, which runs its code, and call NAME()."""
    source, _, attribute = name.rpartition(":")
    if not (source and attribute):
        raise InputError(f"--simulator cannot be {name!r}; give FILE.py:CLASS or MODULE:CLASS.")
    with running_user_code(name):
        # There is no spec if the source is a module's name.
        spec = importlib.util.spec_from_file_location("user_simulator", source)
        if spec and spec.loader:
            sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
            sys.path.append(str(Path(source).absolute().parent))
            spec.loader.exec_module(module)
        else:
            module = importlib.import_module(source)
        simulator = getattr(module, attribute)()
    if not isinstance(simulator, Simulator):
        raise InputError(f"{name} is no simulator; give it the methods fit, predict and observe.")
    return simulator


@contextlib.contextmanager
def running_user_code(name: str) -> Iterator[None]:
    """Report an exception in a user's simulator as an input error, with the line that raised it.

    What the simulator prints goes to standard error, so that it cannot spoil the output of --json.
    """
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except HindcastError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        library_paths = (
            str(Path(__file__).parents[2]),
            sysconfig.get_path("stdlib"),
            sysconfig.get_path("purelib"),
            "<",  # Such as <frozen importlib._bootstrap>.
        )
        user_frames = [frame for frame in frames if not frame.filename.startswith(library_paths)]
        where = ""
        if user_frames:
            where = f" at {user_frames[-1].filename}, line {user_frames[-1].lineno}"
        # A pydantic error goes on with details that would only confuse.
        cause = " ".join(str(error).partition(" [type=")[0].split())[:200].rstrip(".")
        raise InputError(
            f"The simulator {name} raised {type(error).__name__}{where} ({cause}); correct it."
        ) from None
