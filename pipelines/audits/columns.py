"""The columns of the audits' assets, as the Dagster UI shows them."""

from pipelines.store.columns import Column

PERSONAS = (
    Column("name", "string", "The persona's name."),
    Column("weight", "float", "The share of the coming reviews that it is expected to write."),
    Column("description", "string", "Its profile in words. It quotes no review."),
)

PROBES = (
    Column("name", "string", "The probe's name."),
    Column("effect", "float", "How far the change moved the answers."),
    Column("passed", "bool", "Null if the probe could not be made."),
    Column("reason", "string", "Why it could not be made, if it could not."),
)

_CONCEPT = Column("concept", "string", "The concept's id.")
_RETRIEVER = Column("retriever", "string", "The way of searching.")

CONCEPTS = (
    Column("id", "string", "The concept's id, which a rewording keeps."),
    Column("text", "string", "The query. It may come from reviews, so Dagster is never given it."),
    Column("type", "string", "cause, effect, signal or part, if known."),
    Column("category", "string", "The theme that it belongs to, if known."),
)

RANKINGS = (
    _RETRIEVER,
    _CONCEPT,
    Column("reviews", "list[int]", "The positions of up to five reviews, the best first."),
)

JUDGEMENTS = (
    _CONCEPT,
    Column("review", "string", "The review's key."),
    Column("grade", "float", "From 0 for irrelevant to 1 for relevant."),
)

RETRIEVAL_SCORES = (
    _RETRIEVER,
    Column(
        "judged_coverage_at_5",
        "float",
        "How often a result is relevant or partly so. Null without judgements.",
    ),
    Column("ndcg_at_5", "float", "Normalised discounted cumulative gain. Null without judgements."),
    Column("strict_coverage_at_5", "float", "How often a result has the concept's exact words."),
)

_ITEM = Column("item", "string", "The id under which the review was rated.")
_TOPIC = Column("topic", "string", "The theme or feature that was asked about.")

RATINGS = (
    Column("rater", "string", "Who rated it. A labelled set names nobody."),
    _ITEM,
    Column("round", "int", "The round of sheets that it was in."),
    Column("answers", "list[string]", "The rater's answer on each topic."),
)

CONSENSUS = (_ITEM, _TOPIC, Column("real", "string", "The label that the raters agreed on."))

PREDICTIONS = (_ITEM, _TOPIC, Column("said", "string", "The labeller's label. Null if unknown."))

LABEL_SCORES = (
    Column("fixture", "string", "holdout or regression."),
    Column("task", "string", "The kind of label."),
    Column("reviews", "int", "How many reviews were rated."),
    Column("coverage", "float", "The share of the cases that the labeller labelled."),
    Column("accuracy", "float", "The share of those on which it agreed with the raters."),
    Column("end_to_end", "float", "Its accuracy if an unknown counts as wrong."),
    Column("kappa", "float", "Its agreement with the raters beyond chance."),
)

TRAJECTORIES = (
    Column("user_id", "string", "A pseudonym for the user."),
    Column("item", "string", "What was shown."),
    Column("time", "datetime", "When it was shown."),
    Column("dwell", "float", "The seconds spent on it, if measured."),
    Column("continued", "bool", "Whether the user went on, if measured."),
    Column("rating", "float", "The user's rating, if there was one."),
)

FIGURES = (
    Column("name", "string", "The figure's name."),
    Column("value", "float", "Null if it could not be measured."),
    Column("n", "int", "How many cases it is measured on."),
    Column("baseline", "float", "What a naive method scores on the same cases."),
    Column("passed", "bool", "Null if there is no verdict."),
    Column("reason", "string", "Why the value is null, if it is."),
)

VERDICTS = (
    Column("passage", "int", "The passage's number, counting from 1."),
    Column("claim", "string", "The claim. Dagster is never given it."),
    Column("verdict", "string", "supported, contradicted, explained, unsupported or unjudged."),
    Column("entry", "string", "The canon's entry that decided the verdict, if one did."),
)
