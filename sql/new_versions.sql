-- One row per incoming version that is not stored yet, in order of time.
--
-- `edit`: the review is already stored. `undated`: another version of it, stored or incoming, has this very time,
-- or a stored one has it but for the seconds or the clock, so this one may have been written at any time since.
WITH unseen AS (
    SELECT review, version, created_at, min(row) AS row
    FROM incoming ANTI JOIN stored USING (review, version)
    GROUP BY ALL
),
known AS (
    SELECT review, created_at FROM stored SEMI JOIN unseen USING (review)
),
shared_times AS (
    SELECT review, created_at
    FROM (SELECT review, created_at FROM unseen UNION ALL SELECT review, created_at FROM known)
    GROUP BY ALL
    HAVING count(*) > 1
),
coarsely_shared AS (
    SELECT version
    FROM unseen JOIN known USING (review), (VALUES ('second'), ('minute'), ('day')) AS units (unit)
    WHERE date_trunc(unit, greatest(unseen.created_at, known.created_at)) = least(unseen.created_at, known.created_at)
)
SELECT
    row,
    unseen.review,
    unseen.review IN (SELECT review FROM known) AS edit,
    shared_times.review IS NOT NULL OR unseen.version IN (SELECT version FROM coarsely_shared) AS undated
FROM unseen LEFT JOIN shared_times USING (review, created_at)
ORDER BY unseen.created_at, version
