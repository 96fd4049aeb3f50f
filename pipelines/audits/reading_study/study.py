"""What a researcher says about a study: its stories, their chapters, and how these connect."""

import itertools
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from pipelines.method.text.escaping import without_controls


def _visible(text: str) -> str:
    cleaned = without_controls(text).strip()
    if not cleaned:
        raise ValueError("it is empty")
    return cleaned


def _as_id(text: str) -> str:
    if "/" in text:
        raise ValueError("an id cannot have a slash")
    return text


def _as_tag(text: str) -> str:
    """Tags that differ only in case or spacing would otherwise be two tastes."""
    return _visible(" ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip("."))


Text = Annotated[str, AfterValidator(_visible)]
Line = Annotated[str, StringConstraints(max_length=300), AfterValidator(_visible)]
Id = Annotated[Line, AfterValidator(_as_id)]
Tag = Annotated[Line, AfterValidator(_as_tag)]
Language = Annotated[str, StringConstraints(pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*$")]
Licence = Annotated[
    Literal["public-domain", "author-consent"],
    BeforeValidator(lambda written: "-".join(str(written).lower().split())),
]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Choice(_Table):
    label: Line
    chapter: Id


class Chapter(_Table):
    id: Id
    title: Line
    text: Text
    tags: list[Tag] = []
    next: Id | None = None
    choices: list[Choice] = []
    ending: bool = False

    @model_validator(mode="after")
    def _goes_on_in_one_way(self) -> Self:
        if sum(map(bool, (self.next, self.choices, self.ending))) > 1:
            raise ValueError("it may have only one of next, choices and ending")
        if self.choices and len({choice.chapter for choice in self.choices}) < 2:
            raise ValueError("choices need two different chapters, and next takes a single one")
        _refuse_repeats((choice.chapter for choice in self.choices), "choices lead to")
        _refuse_repeats((choice.label for choice in self.choices), "choices have the label")
        return self


class Story(_Table):
    id: Id
    title: Line
    author: Line
    licence: Licence = Field(validation_alias=AliasChoices("licence", "license"))
    language: Language = "en"
    tags: list[Tag] = []
    chapters: list[Chapter] = Field(min_length=1)

    def continuations(self) -> dict[str, list[str]]:
        """For each chapter's id, the ids that can come next. By default, the following one does."""
        found = {}
        for chapter, following in itertools.zip_longest(self.chapters, self.chapters[1:]):
            if chapter.choices:
                found[chapter.id] = [choice.chapter for choice in chapter.choices]
            elif chapter.next:
                found[chapter.id] = [chapter.next]
            else:
                found[chapter.id] = [following.id] if following and not chapter.ending else []
        return found

    @model_validator(mode="after")
    def _can_be_read_through(self) -> Self:
        _refuse_repeats((chapter.id for chapter in self.chapters), "chapters have the id")
        self._refuse_running_into_a_branch()
        leads_to = self.continuations()
        comes_from = defaultdict(list)
        for source, targets in leads_to.items():
            for target in targets:
                if target not in leads_to:
                    raise ValueError(f"{source!r} leads to {target!r}, which is not a chapter's id")
                if target == source:
                    raise ValueError(f"{source!r} leads to itself")
                comes_from[target].append(source)
        reachable = _reachable([self.chapters[0].id], leads_to)
        can_end = _reachable([id for id, targets in leads_to.items() if not targets], comes_from)
        for chapter in self.chapters:
            if chapter.id not in reachable:
                raise ValueError(f"no reader can reach the chapter {chapter.id!r}")
            if chapter.id not in can_end:
                raise ValueError(f"the chapter {chapter.id!r} leads to no ending")
        return self

    def _refuse_running_into_a_branch(self) -> None:
        """One branch is usually written below another, and is seldom meant to follow it."""
        branches = {choice.chapter for chapter in self.chapters for choice in chapter.choices}
        branches |= {chapter.next for chapter in self.chapters if chapter.next}
        for chapter, following in itertools.pairwise(self.chapters):
            if following.id in branches and not (chapter.next or chapter.choices or chapter.ending):
                raise ValueError(
                    f"{chapter.id!r} would run on into {following.id!r}, which another chapter "
                    "leads to, since it has no next, choices or ending = true"
                )


class ReadingStudy(_Table):
    id: Id
    title: Annotated[Line, Field(max_length=75)]
    """It is also the extension's name, which a browser limits."""
    researcher: Line
    contact: Line
    purpose: Text
    idle_seconds: float = Field(60, ge=5, le=900, strict=True)
    stories: list[Story] = Field(min_length=1)

    @model_validator(mode="after")
    def _has_distinct_stories(self) -> Self:
        _refuse_repeats((story.id for story in self.stories), "stories have the id")
        return self


def _refuse_repeats(ids: Iterable[str], what: str) -> None:
    for id, count in Counter(ids).items():
        if count > 1:
            raise ValueError(f"{count} {what} {id!r}")


def _reachable(starts: Sequence[str], links: Mapping[str, Sequence[str]]) -> set[str]:
    found, to_follow = set(starts), list(starts)
    while to_follow:
        new = set(links.get(to_follow.pop(), ())) - found
        found |= new
        to_follow += new
    return found
