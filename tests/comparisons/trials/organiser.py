"""Someone who runs a trial in a home whose clock the test sets, and whose reviews arrive as it passes."""

import csv
import datetime as dt
import io
import itertools
from pathlib import Path

import numpy as np
import polars as pl

from pipelines.comparisons.trials.archive import find_trial
from pipelines.config.loading import load_settings
from pipelines.config.settings import QuestionSettings
from pipelines.method.answerers.baselines import answer_as_baselines
from pipelines.reviews.corpus import current_corpus
from pipelines.reviews.split import split
from pipelines.scoring.real_answers import count_real_answers
from pipelines.store.store import Store
from pipelines.workflows.night import run_night
from pipelines.workflows.trials.entering import Entrant
from pipelines.workflows.trials.opening import OpenRequest, open_trial
from pipelines.workflows.trials.results import result_of
from pipelines.workflows.workspace import Reporter, Workspace
from tests.builders import AS_OF, load, save

START = AS_OF - dt.timedelta(89)
FEW_QUESTIONS = "[questions]\nmax_per_family = 3\n[personas]\ncount = 2\n"


class Warnings(Reporter):
    def __init__(self):
        self.all = []

    def warn(self, warnings):
        self.all += warnings


class Organiser:
    def __init__(self, home, reviews, today=START - dt.timedelta(7), settings=FEW_QUESTIONS):
        """`reviews` has every review that will ever be written, by audience."""
        self.home, self.store, self.reviews = home, Store(home.store), reviews
        self.reporter, self._numbers = Warnings(), itertools.count()
        save(settings, home.settings)
        self.wait_until(today)

    @property
    def workspace(self):
        return Workspace(self.home, load_settings(self.home), reporter=self.reporter, clock=lambda: self.now)

    def wait_until(self, today, *, ingest=True):
        self.now = dt.datetime.combine(today, dt.time(3), dt.UTC)
        for audience, reviews in self.reviews.items() if ingest else ():
            written = reviews.filter(pl.col("created_at").str.head(10) < str(today))
            load(self.store, written, audience, now=self.now)

    def open(self, name="spring", **options):
        out = Path(f"pack-{next(self._numbers)}")
        return open_trial(self.workspace, OpenRequest(name=name, out=out, **options))

    def submit(self, name, content, claim=None, trial="spring", round_number=None):
        file = save(content, f"answers-{next(self._numbers)}.csv")
        return Entrant.of(self.workspace, trial, name, claim, round_number).submit_file(file)

    def result(self, trial="spring"):
        return result_of(self.workspace, trial)

    def entries(self, trial="spring"):
        return {entry.name: entry for entry in self.result(trial).entries}

    def night(self):
        run_night(self.workspace, self.now)

    def round(self, number=1, trial="spring"):
        return find_trial(self.store, trial).rounds()[number - 1]

    def history(self, round_):
        """Recency-weighted history as it is today, by audience and question."""
        shares = {}
        for audience, own in round_.terms.audiences.items():
            training = split(current_corpus(self.store.for_audience(audience), own.scope), own.windows).training
            baselines = answer_as_baselines(own.questionnaire, round_.labeller(audience).codebook, training)
            shares |= {(audience, name): each.shares for name, each in baselines.by_answerer["trend_prior"].items()}
        return shares

    def with_an_edge(self, round_, edge):
        """History, moved this share of the way to the real answers, which are counted in another home."""
        shares, future = self.history(round_), Store(Path("future/store").absolute())
        for audience, own in round_.terms.audiences.items():
            load(future, self.reviews[audience], audience)
            heldout = split(current_corpus(future.for_audience(audience)), own.windows).heldout
            codebook = round_.labeller(audience).codebook
            for real in count_real_answers(heldout, codebook, QuestionSettings(), own.questionnaire).answers:
                key = audience, real.question.id
                shares[key] = (1 - edge) * np.array(shares[key]) + edge * real.counts / real.counts.sum()
        return shares


def filled(opened, shares=None):
    """The pack's own form, with these shares by audience and question or else a flat guess."""
    rows = list(csv.DictReader(io.StringIO((opened.folder / "answers.csv").read_text(encoding="utf-8-sig"))))
    for key, options in itertools.groupby(rows, lambda row: (row["audience"], row["question_id"])):
        own = list(options)
        answer = [1 / len(own)] * len(own) if shares is None else shares.get(key, [""] * len(own))
        for row, share in zip(own, answer, strict=True):
            row["share"] = str(share)
    return pl.DataFrame(rows).write_csv()
