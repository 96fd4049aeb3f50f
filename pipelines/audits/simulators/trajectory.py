"""The format that a reading study's extension exports, and that every log is read into.

The docstrings of these models and their fields are published in trajectory.schema.json.
"""

import datetime as dt
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, ConfigDict, Field, model_validator

from pipelines.store.files import Document

Unit = Annotated[float, Field(ge=0, le=1)]
Name = Annotated[str, Field(min_length=1)]
Licence = Literal["public-domain", "licensed"]


class StrictRecord(Document):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True)


class Feedback(StrictRecord):
    """What the user said at an event. It may be about earlier ones."""

    value: float = Field(ge=-1, le=1)
    """From displeased to pleased."""
    culprits: tuple[Name, ...] | None = None
    """The ids of the events that it was really about, where that is known."""
    gains: dict[Name, float] | None = None
    """By event id, how much better things would have gone had that event been repaired."""


class Shown(StrictRecord):
    """What is known of an event before the user acts."""

    id: Name | None = None
    """Unique for the user. By default, its position from 0."""
    item: Name
    time: AwareDatetime
    """When it was shown. The time that the user left would give the dwell away."""
    tags: tuple[Name, ...] = ()
    length: float | None = Field(None, gt=0)
    """The seconds that the whole item takes."""
    context: Name | None = None
    """Where it was shown, such as a tab."""


class Event(Shown):
    """An outcome that was not measured is null."""

    licence: Licence
    """Of the item's content."""
    revisit: bool = False
    """The user came back to the item. A simulator observes this event, but is not scored on it."""
    dwell: float | None = Field(None, ge=0, le=1e7)
    """In seconds."""
    continued: bool | None = None
    scroll: Unit | None = None
    reread: bool | None = None
    fast_swipe: bool | None = None
    rating: float | None = None
    comment: bool | str | None = None
    """Whether there was one. Its text is accepted, and dropped on reading."""
    continuation: Name | None = None
    """The one that the user chose."""
    state: dict[Name, Unit] | None = None
    """The user's true state after the event, where that is known."""
    feedback: Feedback | None = None

    def shown(self) -> Shown:
        """The event without its outcomes, which is what a simulator predicts from."""
        return Shown.model_construct(**{name: getattr(self, name) for name in Shown.model_fields})

    def blind(self) -> "Event":
        """The event without the true state, culprits and gains that a simulator is scored on."""
        if self.state is None and self.feedback is None:
            return self
        feedback = Feedback(value=self.feedback.value) if self.feedback else None
        return self.model_copy(update={"state": None, "feedback": feedback})


class UserTrajectory(StrictRecord):
    """One user's events, in order of time."""

    schema_version: Literal[1] = 1
    study: Name | None = None
    """The id of the study. One log cannot have trajectories from two."""
    user_id: Name
    """It is replaced by a pseudonym on reading."""
    consent: Literal[True]
    """The user agreed to take part."""
    simulated: bool = False
    exported_at: AwareDatetime | None = None
    """Of several trajectories of one user, only the one that was exported last is read."""
    events: tuple[Event, ...]

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        ids = [event.id or str(position) for position, event in enumerate(self.events)]
        positions = {event_id: position for position, event_id in enumerate(ids)}
        if len(positions) < len(ids):
            raise ValueError("two events have the same id")
        for position, event in enumerate(self.events):
            if position and event.time < self.events[position - 1].time:
                raise ValueError(f"event {ids[position]} is earlier than the one before it")
            if not event.feedback:
                continue
            named = [*(event.feedback.culprits or ()), *(event.feedback.gains or ())]
            if any(positions.get(event_id, len(ids)) > position for event_id in named):
                raise ValueError(
                    f"the feedback at event {ids[position]} names an event that has not happened"
                )
        return self


@dataclass(frozen=True)
class Log:
    """Every user's trajectory, with notes on how the file was read."""

    users: list[UserTrajectory]
    notes: list[str]
    proxy: dt.timedelta | None = None
    """If `continued` was not logged, it stands for a later event within this time."""
