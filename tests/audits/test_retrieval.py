import json
import platform

import numpy as np
import polars as pl
import pytest

from pipelines.audits.retrieval import metrics
from pipelines.audits.retrieval.audit import RetrievalAudit
from pipelines.audits.retrieval.collection import Collection
from pipelines.audits.retrieval.concepts import Concept, Judgements
from pipelines.audits.retrieval.measuring import Rankings, measure
from pipelines.audits.retrieval.reranking import load_reranker
from pipelines.audits.retrieval.retrievers import Unmeasured, variants
from pipelines.audits.retrieval.seeding import seed_concepts
from pipelines.method.labels.topics import Topic
from pipelines.publishing.retrieval_wording import describe_audit
from tests.builders import app_reviews, load, save
from tests.method.llm.chat import completion
from tests.publishing.reading import mentions, page_of


def collection(*texts, **columns):
    keys = [str(at) for at in range(len(texts))]
    return Collection(pl.DataFrame({"key": keys, "title": None, "text": texts} | columns).cast({"title": pl.String}))


def search(name, reviews, query, reranker=None):
    return [reviews.texts[int(at)].strip() for at in variants([reviews], reranker)[name](reviews, [query])[0]]


@pytest.mark.skipif(platform.machine() == "aarch64", reason="ir-measures has no wheels for ARM Linux")
def test_the_metrics_agree_with_ir_measures():
    import ir_measures
    from ir_measures import RR, Success, nDCG

    random, reviews = np.random.default_rng(0), collection(*["some words"] * 30)
    concepts = [Concept(id=f"q{at}", text="words", category=f"q{at}") for at in range(60)]
    qrels = {
        each.id: {str(at): int(random.choice(3, p=[0.6, 0.2, 0.2])) for at in random.choice(30, random.integers(1, 25))}
        for each in concepts
    }
    ranked = {each.id: random.permutation(30)[: random.integers(1, 6)] for each in concepts}
    judgements = Judgements(
        grades={name: {key: grade / 2 for key, grade in each.items()} for name, each in qrels.items()}
    )
    rankings = dict.fromkeys(("keyword", "vector", "hybrid"), Rankings(ranked, 0))
    ours = measure(rankings, concepts, {None: reviews}, judgements, "hybrid")["hybrid"]

    run = {name: {str(at): 10.0 - rank for rank, at in enumerate(each)} for name, each in ranked.items()}
    names = {nDCG @ 5: "ndcg_at_5", RR @ 5: "mrr_at_5", Success @ 5: "judged_coverage_at_5"}
    names[Success(rel=2) @ 5] = "relevant_coverage_at_5"
    for each in ir_measures.iter_calc(list(names), qrels, run):
        assert getattr(ours.by_category[each.query_id], names[each.measure]) == pytest.approx(each.value)
    for measured, value in ir_measures.calc_aggregate(list(names), qrels, run).items():
        assert 0 < getattr(ours, names[measured]) == pytest.approx(value)


def test_the_interval_is_that_of_a_mean_over_concepts():
    values = np.random.default_rng(0).random(400)
    margin = 1.96 * values.std() / 20
    assert metrics.concept_interval(values) == pytest.approx((values.mean() - margin, values.mean() + margin), abs=2e-3)
    assert metrics.concept_interval(values[:4]) is None


def test_shares_counts_of_grades_and_concepts_that_only_one_retriever_finds():
    reviews = collection("Dark-mode, please!", "mode dark is missing here", "great app", "the night theme is gone")
    concepts = [Concept(id="dark", text="dark mode"), Concept(id="unseen", text="mode")]
    tops = {"keyword": [1, 2], "vector": [3, 2, 1, 0], "hybrid": [2]}
    rankings = {name: Rankings(dict.fromkeys(("dark", "unseen"), np.array(top)), 0) for name, top in tops.items()}
    reports = measure(rankings, concepts, {None: reviews}, Judgements(grades={"dark": {"3": 0.5, "1": 0}}), "hybrid")
    keyword, vector = reports["keyword"], reports["vector"]
    assert (keyword.strict_coverage_at_5, vector.strict_coverage_at_5, keyword.boilerplate_share) == (0.5, 1, 0.5)
    assert (vector.judged_concepts, vector.judged_coverage_at_5, vector.relevant_coverage_at_5) == (1, 1, 0)
    assert vector.judgements == {"relevant": 0, "partial": 1, "irrelevant": 1, "unjudged": 6}
    assert (vector.only_finds, keyword.only_finds, vector.unjudged_share) == (["dark"], [], 0.75)
    pending = measure(rankings, concepts, {None: reviews}, None, "hybrid")["vector"]
    assert (pending.ndcg_at_5, pending.unjudged_share, pending.strict_coverage_at_5) == (None, None, 1)


def test_a_korean_phrase_is_found_with_its_particle():
    reviews = collection("화면이 멈춰요", "screens freeze")
    assert [reviews.have_phrase(np.arange(2), phrase) for phrase in ("화면", "광고", "screen")] == [True, False, False]


def test_each_variant_of_hybrid_changes_the_results_as_its_name_says():
    reviews = collection("sync", "Sync fails daily", "daily sync fails", "sync lost my notes offline")
    assert len(search("hybrid", reviews, "sync")) == 4
    assert set(search("hybrid+filter", reviews, "sync")) == {"daily sync fails", "sync lost my notes offline"}
    by_length = search("hybrid+rerank", reviews, "sync", lambda query, texts: list(map(len, texts)))
    assert (by_length[0], by_length[-1]) == ("sync lost my notes offline", "sync")
    assert all(
        isinstance(variants([reviews], None)[name], Unmeasured)
        for name in ("hybrid-title", "hybrid+metadata", "hybrid+rerank")
    )

    reviews = collection(
        "sync zorblat", "sync zorblat fails", "zorblat fails", *(f"{word} fails" for word in ("it", "all"))
    )
    reviews = collection(*reviews.texts, *(f"lovely colours {at}" for at in range(20)))
    assert search("hybrid+expansion", reviews, "sync")[2] == "zorblat fails" != search("hybrid", reviews, "sync")[2]
    reviews = collection("bad", "bad", title=["too expensive", "crashes"], platform=["android", "ios"])
    assert (search("hybrid", reviews, "price")[0], search("hybrid+metadata", reviews, "android")[0]) == (
        "too expensive bad",
    ) * 2
    assert search("hybrid-title", reviews, "price")[:1] != ["too expensive bad"]


def test_concepts_are_seeded_by_type_and_the_dropped_ones_are_listed():
    texts = ["It crashes after the latest update, and the checkout is gone."] * 6 + [
        "It crashed, so I can't pay bills."
    ] * 6
    theme = Topic(name="bugs", label="bugs", pattern="crash", source="configured")
    seeded = seed_concepts([theme], collection(*texts, *["It crashes since last tuesday."] * 2))
    kept = {each.id for each in seeded.kept}
    assert kept >= {"bugs:signal:crashes", "bugs:cause:latest-update", "bugs:effect:pay-bills", "bugs:part:checkout"}
    reasons = {each.concept.text: each.reason for each in seeded.dropped}
    assert (reasons["crashed"], reasons["last tuesday"][:9]) == ("it nearly repeats bugs:signal:crashes", "2 reviews")


@pytest.mark.slow
def test_a_models_judgements_outlive_a_rewording_and_are_marked(hindcast, home, store, model, monkeypatch):
    def answer(request):
        body = json.loads(request.body)
        facts = json.loads(body["messages"][1]["content"])
        if "review" not in facts:
            return completion("Drop." if facts["concept"] == "stuff" or body["model"] == "harsh" else "keep")
        return completion("Relevant" if "crash" in facts["review"].lower() else "irrelevant")

    monkeypatch.setattr(model, "answer", answer)
    load(store, app_reviews(400))
    concepts = save("id,concept,type\nc1,crashes,signal\nc2,stuff,\nc3,zorblat price,part", "concepts.csv")
    (pending,) = hindcast("audit", "retrieval", "--concepts", concepts, "--json").documents
    assert (pending["retrievers"]["hybrid"]["ndcg_at_5"], pending["labels"], model.requests) == (None, None, [])

    save('[llm]\nmodel = "judge"\n[retrieval]\nvetters = ["harsh", "mild"]', home.settings)
    (audit,) = hindcast("audit", "retrieval", "--concepts", concepts, "--json").documents
    assert (audit["labels"], [each["concept"]["id"] for each in audit["concepts"]["dropped"]]) == (
        "model-labelled",
        ["c2"],
    )
    assert audit["concepts"]["kept"][0]["votes"] == {"harsh": False, "mild": True}
    assert audit["retrievers"]["keyword"]["by_type"]["signal"]["ndcg_at_5"] == 1
    assert ("model-labelled</span>" in page_of(home, "retrieval").read_text(), mentions(home, "zorblat")) == (True, [])

    unjudged = RetrievalAudit.model_validate(audit)
    unjudged.retrievers["hybrid"] = unjudged.retrievers["hybrid"].model_copy(update={"judged_concepts": 1})
    assert "Only 1 of the concepts" in describe_audit(unjudged)

    save('[llm]\nmodel = "judge"', home.settings)
    save("id,concept,type\nc1,Crashes!,signal\nc3,zorblat price,part", concepts)
    calls = len(model.requests)
    hindcast("audit", "retrieval", "--concepts", concepts)
    hindcast("frame", "freeze", "base")
    (frozen,) = hindcast("audit", "retrieval", "--frame", "base", "--json").documents
    assert (len(model.requests), frozen["frame"], frozen["judge"]) == (calls, "frozen", "judge")
    assert frozen["retrievers"]["hybrid"]["ndcg_at_5"] == audit["retrievers"]["hybrid"]["ndcg_at_5"]


def test_the_default_is_no_worse_than_plain_bm25_on_peoples_judgements(hindcast, real_data):
    files = [real_data / f"labelled/dabrowski_retrieval_{name}.csv" for name in ("corpus", "qrels")]
    (audit,) = hindcast("audit", "retrieval", "--corpus", files[0], "--judgements", files[1], "--json").documents
    ours = audit["retrievers"][audit["default"]]
    assert (ours["ndcg_at_5"] >= 0.89, ours["judged_concepts"], audit["labels"], audit["warnings"]) == (
        True,
        24,
        "people",
        [],
    )


@pytest.mark.rerank
def test_a_real_cross_encoder_puts_the_answer_first():
    reviews = collection(
        "Offline is a word. Listening is a word. So is banana.", "I can listen with no connection at all", "ads"
    )
    reranker = load_reranker("cross-encoder/ms-marco-MiniLM-L6-v2")
    about, astray = reranker("can I listen without internet", reviews.texts.gather([1, 2]).to_list())
    assert (about > astray, len(search("hybrid+rerank", reviews, "offline listening", reranker)) >= 2) == (True, True)
