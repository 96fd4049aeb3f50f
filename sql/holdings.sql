-- Summarises an audience's reviews, counting only the newest version of each.
--
-- Returns one row per rating: the number of reviews, and the times of the first and the last.
WITH newest AS (
    SELECT rating, created_at
    FROM versions
    QUALIFY row_number() OVER (
        PARTITION BY review ORDER BY created_at DESC, known_from DESC, version
    ) = 1
)
SELECT rating, count(*) AS reviews, min(created_at) AS first, max(created_at) AS last
FROM newest
GROUP BY rating
ORDER BY rating
