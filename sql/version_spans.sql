-- Says when each version of a review is the one that counts. Returns the versions oldest first, with:
--
--   known_on     The day by whose end it was known.
--   replaced_on  The day by whose end a newer version was known, or null if there is none.
WITH edited AS (
    SELECT
        row,
        min(known_from) OVER (
            PARTITION BY review
            ORDER BY created_at DESC, known_from DESC, version
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        )::DATE AS replaced_on
    FROM versions
    WHERE review IN (SELECT review FROM versions GROUP BY review HAVING count(*) > 1)
)
SELECT row, review, day, known_from::DATE AS known_on, replaced_on
FROM versions LEFT JOIN edited USING (row)
ORDER BY created_at, version
