-- One row per row of one file, in its order: which review it is, and which version of that review.
--
-- Ids are unique only within a platform. A row without one is known by its content and by how many equal rows
-- precede it: two people who wrote the same thing both count, and loading the file again adds neither.
-- These hashes are stored, so they must never change.
WITH hashed AS (
    SELECT
        row,
        review_id,
        platform,
        md5(to_json([epoch_us(created_at)::VARCHAR, rating::VARCHAR, title, text, platform])::VARCHAR) AS content
    FROM incoming
),
named AS (
    SELECT row, content, to_json(['id', platform, review_id])::VARCHAR AS name
    FROM hashed
    WHERE review_id IS NOT NULL
    UNION ALL
    SELECT row, content, content || '/' || row_number() OVER (PARTITION BY content ORDER BY row)
    FROM hashed
    WHERE review_id IS NULL
)
SELECT md5_number_lower(name) AS review, md5_number_lower(name || content) AS version
FROM named
ORDER BY row
