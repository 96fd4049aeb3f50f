"""The proof against leakage: change what a run must not see, and nothing that it says may move."""

import polars as pl

from tests.builders import AS_OF, TEST_START, app_reviews, by_id, evaluate, load

HELD_OUT = pl.col("created_at") >= str(TEST_START)


def test_no_answer_topic_or_persona_depends_on_the_test_window(store):
    real = app_reviews()
    other_future = pl.concat([real.filter(HELD_OUT)] * 2).with_columns(
        review_id=pl.format("other-{}", pl.int_range(pl.len())),
        rating=6 - pl.col("rating"),
        text=pl.col("text") + " The quibble is awful.",
    )
    load(store, real, "real")
    load(store, pl.concat([real.filter(~HELD_OUT), other_future]), "other")
    first, second = evaluate(store, audience="real"), evaluate(store, audience="other")

    assert (first.themes, first.features, first.personas) == (second.themes, second.features, second.personas)
    assert len({question.family for question in first.questions}) == 6
    for question in first.questions:
        twin = by_id(second)[question.id]
        assert (question.text, question.options, question.answers) == (twin.text, twin.options, twin.answers)
        assert question.expected == twin.expected
    assert first.summary.calibration.questions > len(first.questions) / 2
    assert by_id(first)["rating"].real != by_id(second)["rating"].real


def test_row_order_batches_and_later_reviews_change_no_figure(store):
    real = app_reviews()
    later = real.tail(50).with_columns(created_at=pl.lit("2026-07-01T00:00:00Z"), rating=pl.lit(1, pl.Int64))
    shuffled = pl.concat([real, later]).sample(fraction=1, shuffle=True, seed=0)
    load(store, real, "whole")
    for part in shuffled.iter_slices(900):
        load(store, part, "pieces")
    whole, pieces = (evaluate(store, audience=name, as_of=AS_OF) for name in ("whole", "pieces"))
    assert whole.model_dump(exclude={"audience", "run_id"}) == pieces.model_dump(exclude={"audience", "run_id"})
