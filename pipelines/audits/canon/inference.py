"""A natural-language-inference model as the judge, from the optional extra `nli`."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from pipelines.audits.canon.judges import RELATIONS, Judge, Relation, SentencePair
from pipelines.errors import InputError
from pipelines.method.text.words import split_words, term, terms

RelationProbabilities = dict[Relation, float]
Classifier = Callable[[Sequence[SentencePair]], list[RelationProbabilities]]

_CONTRADICTION_THRESHOLD = 0.9


def inference_judge(classify: Classifier, *, one_subject: bool = False) -> Judge:
    """A judge that asks an inference model.

    Such a model calls most unrelated sentences a contradiction. So a contradiction counts only if
    the model is sure of it in both directions, and the two sentences share a word. `one_subject`
    drops the need for a shared word, for sentences that are known to be about the same person.
    """

    def judge(pairs: Sequence[SentencePair]) -> list[Relation | None]:
        forward = dict(zip(pairs, classify(pairs), strict=True))
        suspected = [
            pair
            for pair in pairs
            if forward[pair]["contradiction"] >= _CONTRADICTION_THRESHOLD
            and (one_subject or _share_a_word(pair))
        ]
        backward = classify([(hypothesis, premise) for premise, hypothesis in suspected])
        confirmed = {
            pair
            for pair, probabilities in zip(suspected, backward, strict=True)
            if probabilities["contradiction"] >= _CONTRADICTION_THRESHOLD
        }

        def relation(pair: SentencePair) -> Relation:
            if pair in confirmed:
                return "contradiction"
            return "entailment" if forward[pair]["entailment"] > 0.5 else "neutral"

        return [relation(pair) for pair in pairs]

    return judge


def load_classifier(model: str, progress: Callable[[str], None] = lambda _: None) -> Classifier:
    """Load a model from a folder, or download it from Hugging Face. None of its code is run."""
    pipeline = _load_pipeline(model)
    if {name.lower() for name in pipeline.model.config.id2label.values()} != RELATIONS.keys():
        raise InputError(
            f"{model} does not label {', '.join(RELATIONS)}; "
            "give one like facebook/bart-large-mnli."
        )

    def classify(pairs: Sequence[SentencePair]) -> list[RelationProbabilities]:
        if not pairs:
            return []
        results = []
        inputs = ({"text": premise, "text_pair": hypothesis} for premise, hypothesis in pairs)
        for labels in pipeline(inputs, batch_size=8, truncation=True, top_k=None):
            results.append({RELATIONS[each["label"].lower()]: each["score"] for each in labels})
            progress(f"Judging ({len(results):,} of {len(pairs):,})")
        return results

    return classify


def _load_pipeline(model: str) -> Any:
    # These are optional, and slow to import.
    try:
        import torch  # noqa: F401  Without it, transformers imports and then fails obscurely.
        import transformers
    except ImportError:
        raise InputError(
            '--nli needs an optional extra; install it with `pip install ".[nli]"`.'
        ) from None
    transformers.logging.disable_progress_bar()
    try:
        return transformers.pipeline("text-classification", model, trust_remote_code=False)
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0][:200].rstrip(".")
        raise InputError(
            f"The inference model {model} cannot be loaded ({cause}); check its name or folder."
        ) from None


def _share_a_word(pair: SentencePair) -> bool:
    """Whether two sentences have a search term in common, other than "no" and "not"."""
    premise_terms, hypothesis_terms = terms(split_words(pl.Series(pair))).to_list()
    shared = set(premise_terms) & set(hypothesis_terms)
    return bool(shared - {term("no"), term("not")})
