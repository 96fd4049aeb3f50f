"""A natural-language-inference model as the judge, from the optional extra `nli`."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from pipelines.audits.canon.judges import RELATIONS, Judge, Pair, Relation
from pipelines.errors import InputError
from pipelines.method.text.words import split_words, term, terms

Chances = dict[Relation, float]
Classifier = Callable[[Sequence[Pair]], list[Chances]]

_SURE = 0.9


def inference_judge(classify: Classifier, *, one_subject: bool = False) -> Judge:
    """Such a model calls most unrelated sentences a contradiction. So one counts only if the model is sure of it both
    ways round, and if the two share a word or are known to have one subject."""

    def judge(pairs: Sequence[Pair]) -> list[Relation | None]:
        said = dict(zip(pairs, classify(pairs), strict=True))
        clashes = [
            pair
            for pair in pairs
            if said[pair]["contradiction"] >= _SURE and (one_subject or _share(pair))
        ]
        back = classify([(hypothesis, premise) for premise, hypothesis in clashes])
        sure = {
            pair
            for pair, chances in zip(clashes, back, strict=True)
            if chances["contradiction"] >= _SURE
        }
        return [
            "contradiction"
            if pair in sure
            else "entailment"
            if said[pair]["entailment"] > 0.5
            else "neutral"
            for pair in pairs
        ]

    return judge


def load_classifier(model: str, progress: Callable[[str], None] = lambda _: None) -> Classifier:
    """A folder, or a name on the Hugging Face hub, which is then downloaded. No code in it is run."""
    pipeline = _pipeline(model)
    if {name.lower() for name in pipeline.model.config.id2label.values()} != RELATIONS.keys():
        raise InputError(
            f"{model} does not label {', '.join(RELATIONS)}; give one like facebook/bart-large-mnli."
        )

    def classify(pairs: Sequence[Pair]) -> list[Chances]:
        chances: list[Chances] = []
        inputs = ({"text": premise, "text_pair": hypothesis} for premise, hypothesis in pairs)
        for labels in pipeline(inputs, batch_size=8, truncation=True, top_k=None) if pairs else ():
            chances.append({RELATIONS[each["label"].lower()]: each["score"] for each in labels})
            progress(f"Judging ({len(chances):,} of {len(pairs):,})")
        return chances

    return classify


def _pipeline(model: str) -> Any:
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


def _share(pair: Pair) -> bool:
    one, other = terms(split_words(pl.Series(pair))).to_list()
    return bool(set(one) & set(other) - {term("no"), term("not")})
