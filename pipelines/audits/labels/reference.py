"""The raters' consensus labels, which the labeller is scored against, and their reliability."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from pipelines.audits.agreement.agreement import alpha, disputes, measure_agreement
from pipelines.audits.agreement.consensus import consensus
from pipelines.audits.agreement.estimates import Estimate
from pipelines.audits.agreement.panel import describe_panel
from pipelines.audits.agreement.ratings import COLUMNS, Level, Ratings
from pipelines.audits.labels.audit import RatersReport, Reliability
from pipelines.audits.labels.filled_sheets import RaterAnswer
from pipelines.audits.labels.rounds import Round
from pipelines.audits.labels.scales import NO, NOT_ABOUT, UNSURE, YES, Choices


@dataclass(frozen=True)
class RatedTask:
    """The answers to one task on one scale, over every round that used it."""

    choices: Choices
    table: pl.DataFrame
    """One row per rater, item and topic. The topic's column is called `question`."""

    @property
    def level(self) -> Level:
        return "ordinal" if self.choices.numeric else "nominal"

    @property
    def ratings(self) -> Ratings:
        """The answers other than "unsure". On a numeric scale, "not about it" is left out too."""
        if self.choices.numeric:
            labels = self.choices.points
            values = [float(point) for point in labels]
        else:
            labels = [answer for answer in self.choices.answers if answer != UNSURE]
            values = None
        return Ratings.of(self.table.filter(pl.col("label").is_in(labels)), labels, values)

    def reference(self) -> pl.DataFrame:
        """One row per item and topic, with the raters' class in `real`.

        `real` is null where the raters tied or were unsure.
        """
        keys = ["item", "question"]
        agreed = _consensus_labels(self.ratings, scale=self.choices.numeric)
        cases = self.table.select(keys).unique().join(agreed, on=keys, how="left")
        classes = {point: self.choices.class_of(point) for point in self.choices.points}
        real = pl.col("label").replace(classes)
        if self.choices.numeric and self.choices.task == "tone":
            # "Not about it" is no point on the scale, so the raters decide that separately.
            cases = cases.join(self._relevance(), on=keys, how="left")
            real = (
                pl.when(pl.col("about") == NO)
                .then(pl.lit(NOT_ABOUT))
                .when(pl.col("about") == YES)
                .then(real)
            )
        return cases.select("item", task=pl.lit(self.choices.task), topic="question", real=real)

    def _relevance(self) -> pl.DataFrame:
        """The consensus on whether each review is about its feature, in the column `about`."""
        is_about = pl.when(pl.col("label") == NOT_ABOUT).then(pl.lit(NO)).otherwise(pl.lit(YES))
        votes = self.table.filter(pl.col("label") != UNSURE).with_columns(label=is_about)
        agreed = _consensus_labels(Ratings.of(votes, [NO, YES]), scale=False)
        return agreed.rename({"label": "about"})

    def reliability(self) -> Reliability:
        """How far the raters agree, overall and on each theme."""
        ratings = self.ratings
        agreement = measure_agreement(ratings, self.level, "pairs", []) if len(ratings) else None
        lacking = Estimate(reason="every answer was unsure")
        by_topic = {}
        if self.choices.task == "themes":
            topics = ratings.table["question"]
            for name in sorted(set(topics)):
                by_topic[name] = alpha(ratings.where((topics == name).to_numpy()), self.level)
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
            by_topic=by_topic,
        )

    def raters(self) -> RatersReport | None:
        """The report on each rater, or None if every answer was unsure."""
        ratings = self.ratings
        if not len(ratings):
            return None
        panel = describe_panel(ratings, [], scale=self.choices.numeric)
        return RatersReport(
            task=self.choices.task,
            model=panel.model,
            raters=panel.raters,
            next_items=panel.next_items,
            disputed=disputes(ratings.shared(), scale=self.choices.numeric),
        )


def group_by_task(
    rounds: Sequence[Round],
    answers: Mapping[tuple[str, str], RaterAnswer],
    item_ids: set[str],
) -> list[RatedTask]:
    """The answers to these items, grouped by task and scale."""
    choices_by_item = {}
    for round_ in rounds:
        for item in round_.items:
            choices_by_item[item.id] = round_.choices(item.task)

    wanted = [answer for answer in answers.values() if answer.item in item_ids]
    groups: list[Choices] = []
    rows = []
    for turn, answer in enumerate(wanted):
        choices = choices_by_item[answer.item]
        if choices not in groups:
            groups.append(choices)
        group = groups.index(choices)
        for topic, label in answer.labels.items():
            rows.append((answer.item, topic, answer.rater, label, turn, answer.seconds, group))

    table = pl.DataFrame(rows, {**COLUMNS, "group": pl.Int64}, orient="row")
    tasks = [RatedTask(choices, table.filter(group=group)) for group, choices in enumerate(groups)]
    return sorted(tasks, key=lambda task: task.choices.task)


def _consensus_labels(ratings: Ratings, *, scale: bool) -> pl.DataFrame:
    """One row per item and topic, with the consensus `label`, which is null for a tie."""
    codes = consensus(ratings, scale=scale).code.tolist() if len(ratings) else []
    labels = pl.Series(
        [ratings.categories[code] if code >= 0 else None for code in codes], dtype=pl.String
    )
    return ratings.units.with_columns(label=labels)
