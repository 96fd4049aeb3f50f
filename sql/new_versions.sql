-- One row per incoming version that is not stored yet, in order of time.
-- `edit`: the review is already stored. `undated`: it is stored with this very time, so the edit has none of its own.
WITH unseen AS (
    SELECT review, version, created_at, min(row) AS row
    FROM incoming ANTI JOIN stored USING (review, version)
    GROUP BY ALL
),
times AS (
    SELECT review, list(created_at) AS stored_times
    FROM stored SEMI JOIN unseen USING (review)
    GROUP BY review
)
SELECT
    row,
    review,
    stored_times IS NOT NULL AS edit,
    coalesce(list_contains(stored_times, created_at), false) AS undated
FROM unseen LEFT JOIN times USING (review)
ORDER BY created_at, version
