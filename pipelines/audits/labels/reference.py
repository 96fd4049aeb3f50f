"""From raters' answers to the labels that the labeller is held against."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from pipelines.audits.agreement.agreement import alpha, disputes, measure_agreement
from pipelines.audits.agreement.consensus import consensus
from pipelines.audits.agreement.estimates import Estimate
from pipelines.audits.agreement.panel import describe_panel
from pipelines.audits.agreement.ratings import COLUMNS, Level, Ratings
from pipelines.audits.labels.audit import RatersReport, Reliability
from pipelines.audits.labels.returns import RaterAnswer
from pipelines.audits.labels.rounds import Round
from pipelines.audits.labels.scales import NO, NOT_ABOUT, UNSURE, YES, Choices


@dataclass(frozen=True)
class RatedTask:
    """The answers to one task on one scale, over every round that used it."""

    choices: Choices
    table: pl.DataFrame

    @property
    def level(self) -> Level:
        return "ordinal" if self.choices.numeric else "nominal"

    @property
    def ratings(self) -> Ratings:
        """On a numeric scale, only its points."""
        points, numeric = self.choices.points, self.choices.numeric
        labels = points if numeric else self.choices.answers[:-1]
        values = [float(point) for point in points] if numeric else None
        return Ratings.of(self.table.filter(pl.col("label").is_in(labels)), labels, values)

    def reference(self) -> pl.DataFrame:
        """One row per item and topic, with the `real` class; null where the raters tied or were unsure."""
        found = self.table.select("item", "question").unique()
        found = found.join(
            _agreed(self.ratings, scale=self.choices.numeric), on=["item", "question"], how="left"
        )
        real = pl.col("label").replace(
            {point: self.choices.class_of(point) for point in self.choices.points}
        )
        if self.choices.numeric and self.choices.task == "tone":
            relevance = (
                pl.when(pl.col("label") == NOT_ABOUT).then(pl.lit(NO)).otherwise(pl.lit(YES))
            )
            about = Ratings.of(
                self.table.filter(pl.col("label") != UNSURE).with_columns(label=relevance),
                [NO, YES],
            )
            found = found.join(
                _agreed(about, scale=False).rename({"label": "about"}), ["item", "question"], "left"
            )
            real = (
                pl.when(pl.col("about") == NO)
                .then(pl.lit(NOT_ABOUT))
                .when(pl.col("about") == YES)
                .then(real)
            )
        return found.select("item", task=pl.lit(self.choices.task), topic="question", real=real)

    def reliability(self) -> Reliability:
        ratings = self.ratings
        agreement = measure_agreement(ratings, self.level, "pairs", []) if len(ratings) else None
        lacking = Estimate(reason="every answer was unsure")
        themes = sorted(set(ratings.table["question"])) if self.choices.task == "themes" else []
        return Reliability(
            task=self.choices.task,
            scale=self.choices.scale.kind,
            level=self.level,
            raters=self.table["rater"].n_unique(),
            shared_reviews=len(ratings.shared().items) if len(ratings) else 0,
            answers=len(self.table),
            unsure=int((self.table["label"] == UNSURE).sum()),
            krippendorff_alpha=agreement.krippendorff_alpha if agreement else lacking,
            fleiss_kappa=agreement.fleiss_kappa if agreement else lacking,
            by_topic={
                name: alpha(
                    ratings.where((ratings.table["question"] == name).to_numpy()), self.level
                )
                for name in themes
            },
        )

    def raters(self) -> RatersReport | None:
        if not len(ratings := self.ratings):
            return None
        panel = describe_panel(ratings, [], scale=self.choices.numeric)
        return RatersReport(
            task=self.choices.task,
            model=panel.model,
            raters=panel.raters,
            next_items=panel.next_items,
            disputed=disputes(ratings.shared(), scale=self.choices.numeric),
        )


def answered(
    rounds: Sequence[Round], answers: Mapping[tuple[str, str], RaterAnswer], kept: set[str]
) -> list[RatedTask]:
    """`kept` are the items whose reviews are still stored."""
    choices = {
        item.id: each.choices(item.task)
        for each in rounds
        for item in each.items
        if item.id in kept
    }
    groups: list[Choices] = []
    rows = []
    for turn, each in enumerate(answer for answer in answers.values() if answer.item in choices):
        groups += [choices[each.item]] * (choices[each.item] not in groups)
        group = groups.index(choices[each.item])
        rows += [
            (each.item, topic, each.rater, label, turn, each.seconds, group)
            for topic, label in each.labels.items()
        ]
    table = pl.DataFrame(rows, {**COLUMNS, "group": pl.Int64}, orient="row")
    found = [RatedTask(each, table.filter(group=at)) for at, each in enumerate(groups)]
    return sorted(found, key=lambda each: each.choices.task)


def _agreed(ratings: Ratings, *, scale: bool) -> pl.DataFrame:
    codes = consensus(ratings, scale=scale).code.tolist() if len(ratings) else []
    labels = pl.Series(
        [ratings.categories[code] if code >= 0 else None for code in codes], dtype=pl.String
    )
    return ratings.units.with_columns(label=labels)
