-- Finds the incoming versions that are not stored yet. Returns one row for each, oldest first:
--
--   edit     True if another version of the review is already stored.
--   undated  True if the version's time cannot be trusted, because it may be an edit that kept
--            the original's time. That is so when another version, stored or incoming, has the
--            same time, or a stored one does once cut to the second, the minute or the day.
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
    WHERE date_trunc(unit, greatest(unseen.created_at, known.created_at))
        = least(unseen.created_at, known.created_at)
)
SELECT
    row,
    unseen.review,
    unseen.review IN (SELECT review FROM known) AS edit,
    shared_times.review IS NOT NULL
        OR unseen.version IN (SELECT version FROM coarsely_shared) AS undated
FROM unseen LEFT JOIN shared_times USING (review, created_at)
ORDER BY unseen.created_at, version
