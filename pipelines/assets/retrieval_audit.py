"""The asset group that audits search."""

import datetime as dt
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field

from pipelines.assets.evaluation import explained
from pipelines.assets.experiment import ExperimentResource
from pipelines.assets.metadata import made, table
from pipelines.audits.retrieval.archive import keep_audit
from pipelines.audits.retrieval.judging import judge, vet
from pipelines.audits.retrieval.measuring import Rankings, measure, rank
from pipelines.audits.retrieval.reporting import audit_of
from pipelines.audits.retrieval.reranking import load_reranker
from pipelines.audits.retrieval.retrievers import Unmeasured, variants
from pipelines.audits.retrieval.subjects import RetrievalSubject, of_audience, of_judged_set
from pipelines.errors import InputError, RefusalError
from pipelines.evaluation.runner import Progress
from pipelines.method.llm.caller import Caller
from pipelines.resources.home import HomeResource
from pipelines.resources.language_model import LanguageModel

GROUP = "retrieval_audit"
_ASSETS = {
    "retrieval_concepts": (
        ["raw_reviews"],
        "One row per concept: seeded from the training window, or supplied.",
    ),
    "retrieval_rankings": (
        ["retrieval_concepts"],
        "One row per retriever and concept: its top five reviews.",
    ),
    "retrieval_judgements": (
        ["retrieval_rankings"],
        "One row per concept and review that people or a model judged.",
    ),
    "retrieval_scores": (
        ["retrieval_rankings", "retrieval_judgements"],
        "One row per retriever, with its metrics.",
    ),
}


class AuditConfig(dg.Config):
    audience: str | None = Field(default=None, description="By default, the home's only audience.")
    as_of: str | None = Field(
        default=None, description="YYYY-MM-DD. By default, the newest review's day."
    )
    frame: str | None = Field(
        default=None, description="A frozen frame, with its own concepts and judgements."
    )
    corpus: str | None = Field(
        default=None, description="A judged set's reviews, in place of an audience's."
    )
    concepts: str | None = Field(
        default=None, description="A file of concepts, in place of seeded ones."
    )
    judgements: str | None = Field(
        default=None, description="A file of people's judgements, or TREC qrels."
    )
    model: str | None = Field(default=None, description="The judge, in place of llm.model.")
    rerank: str | None = Field(default=None, description="A cross-encoder's name or folder.")

    def subject(self, home: HomeResource) -> RetrievalSubject:
        corpus, concepts, judgements = (
            Path(each) if each else None for each in (self.corpus, self.concepts, self.judgements)
        )
        if self.model and (judgements or self.frame):
            raise InputError(
                "The judgements are already given, by the file or the frame; leave out --model."
            )
        if corpus is None:
            chosen = ExperimentResource(audience=self.audience, as_of=self.as_of, frame=self.frame)
            return of_audience(chosen.evaluation(home), concepts, judgements)
        if judgements is None or self.audience or self.as_of or self.frame:
            raise InputError(
                "--corpus goes with --judgements FILE, and with no --audience, --as-of or --frame."
            )
        return of_judged_set(corpus, concepts, judgements)


def retrieval_assets(progress: Progress) -> dg.AssetsDefinition:
    specs = [
        dg.AssetSpec(name, deps=deps, description=words, group_name=GROUP)
        for name, (deps, words) in _ASSETS.items()
    ]

    @dg.multi_asset(specs=specs)
    def retrieval_audit(
        config: AuditConfig, home: HomeResource, language_model: LanguageModel
    ) -> Iterator[dg.MaterializeResult[Any]]:
        with explained():
            settings, subject = home.settings(), config.subject(home)
            live = (
                subject.evaluation if subject.evaluation and not subject.evaluation.frame else None
            )
            concepts, judgements, started = (
                subject.concepts,
                subject.judgements,
                dt.datetime.now(dt.UTC),
            )
            reranker = load_reranker(config.rerank) if config.rerank else None

            def caller(model: str) -> Caller:
                audience_store = home.store.for_audience(subject.name)
                return language_model.caller(
                    audience_store,
                    f"retrieval-{started:%Y%m%dT%H%M%S%f}",
                    settings.llm,
                    model,
                    progress,
                )

            if live and not judgements:
                for model in settings.retrieval.vetters:
                    language_model.check(settings.llm, model)
                concepts = vet(concepts, settings.retrieval.vetters, caller)
            if not concepts.kept:
                raise RefusalError(
                    f"{subject.name} has no concept left to search for; supply some with --concepts FILE."
                )
            dropped = table(
                [{"id": each.concept.id, "reason": each.reason} for each in concepts.dropped]
            )
            yield made("retrieval_concepts", len(concepts.kept), dropped=dropped)

            rankings: dict[str, Rankings] = {}
            searches = variants(list(subject.collections.values()), reranker)
            for name, search in searches.items():
                if not isinstance(search, Unmeasured):
                    progress(f"Searching by {name}")
                    rankings[name] = rank(search, concepts.kept, subject.collections)
            yield made("retrieval_rankings", len(rankings) * len(concepts.kept))

            if live and not judgements and (judge_model := config.model or settings.llm.model):
                with live.store.lock(f"judge-{live.audience}"):
                    found = subject.collections[None]
                    judgements = judge(
                        concepts.kept,
                        rankings.values(),
                        found,
                        live.audience_store,
                        judge_model,
                        caller(judge_model),
                    )
            yield made(
                "retrieval_judgements",
                sum(map(len, judgements.grades.values())) if judgements else 0,
            )

            default = settings.retrieval.retriever
            reports = measure(rankings, concepts.kept, subject.collections, judgements, default)
            unmeasured = {
                name: each.reason for name, each in searches.items() if isinstance(each, Unmeasured)
            }
            audit = audit_of(
                subject, concepts, judgements, reports, unmeasured, default, config.rerank, started
            )
            path = keep_audit(home.store, subject, audit, judgements)
        figures = reports[default].model_dump(
            include={"judged_coverage_at_5", "ndcg_at_5", "strict_coverage_at_5"}
        )
        known = {name: figure for name, figure in figures.items() if figure is not None}
        yield made(
            "retrieval_scores",
            len(reports),
            default=default,
            path=dg.MetadataValue.path(path),
            **known,
        )

    return retrieval_audit
