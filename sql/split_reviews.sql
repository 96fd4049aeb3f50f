-- Splits the reviews by time. Returns one row per review in either window, oldest first: the
-- `row` of the version that counts, and whether it is `held_out`.
--
-- Training has each review as it stood at the end of $train_end, so no later edit reaches it.
-- The test window has the other reviews, as they stood at the end of $test_end.
WITH at_cutoff AS (
    SELECT row, review, version, created_at, day
    FROM versions
    WHERE known_from::DATE <= $train_end
    QUALIFY row_number() OVER (
        PARTITION BY review ORDER BY created_at DESC, known_from DESC, version
    ) = 1
),
training AS (
    SELECT * FROM at_cutoff WHERE day >= coalesce($train_start::DATE, day)
),
heldout AS (
    SELECT row, review, version, created_at, day
    FROM versions ANTI JOIN training USING (review)
    WHERE known_from::DATE <= $test_end AND day >= $test_start
    QUALIFY row_number() OVER (
        PARTITION BY review ORDER BY created_at DESC, known_from DESC, version
    ) = 1
)
SELECT row, held_out
FROM (SELECT *, false AS held_out FROM training UNION ALL SELECT *, true FROM heldout)
ORDER BY created_at, version
