"""What a simulator is, and loading one that a user wrote."""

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
    """Chances, and seconds. Null is no prediction."""

    continued: Unit | None = None
    fast_swipe: Unit | None = None
    comment: Unit | None = None
    dwell: float | None = Field(None, ge=0)


@runtime_checkable
class Simulator(Protocol):
    """It must take any user that it has not met. The three protocols below are optional."""

    def fit(self, training: Sequence[UserTrajectory], /) -> None:
        """Learn about people and items in general. Every event, training's too, is then passed to `observe`."""

    def predict(self, user: str, shown: Shown, /) -> Prediction: ...

    def observe(self, user: str, event: Event, /) -> None: ...


@runtime_checkable
class Stateful(Protocol):
    def state(self, user: str, /) -> Mapping[str, float]:
        """Each field from 0 to 1."""


@runtime_checkable
class Crediting(Protocol):
    def credit(self, user: str, /) -> Mapping[str, float]:
        """By event id, how far the feedback that was just observed is about each."""


@runtime_checkable
class Retracting(Protocol):
    def retract(self, user: str, event_id: str, /) -> None:
        """Be as if that event had come with no feedback."""


def predicted(simulator: Simulator, user: str, shown: Shown) -> Prediction:
    if not isinstance(said := simulator.predict(user, shown), Prediction | dict):
        raise TypeError(f"predict returned {type(said).__name__}, and not a Prediction")
    return Prediction.model_validate(said)


def load_simulator(name: str) -> Simulator:
    """`FILE.py:NAME` or `MODULE:NAME`, which is called with no arguments. Its code runs, as any import's does."""
    source, _, attribute = name.rpartition(":")
    if not (source and attribute):
        raise InputError(f"--simulator cannot be {name!r}; give FILE.py:CLASS or MODULE:CLASS.")
    with blamed(name):
        if (
            spec := importlib.util.spec_from_file_location("user_simulator", source)
        ) and spec.loader:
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
def blamed(name: str) -> Iterator[None]:
    """A fault in a user's simulator is theirs to correct, and what it prints must not spoil the JSON."""
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except HindcastError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = (
            str(Path(__file__).parents[2]),
            *map(sysconfig.get_path, ("stdlib", "purelib")),
            "<",
        )
        theirs = [each for each in frames if not each.filename.startswith(ours)]
        where = f" at {theirs[-1].filename}, line {theirs[-1].lineno}" if theirs else ""
        cause = " ".join(str(error).partition(" [type=")[0].split())[:200].rstrip(".")
        raise InputError(
            f"The simulator {name} raised {type(error).__name__}{where} ({cause}); correct it."
        ) from None
