-- One row per row of one file, in its order: which review it is, which version of that review, and its `wording`.
--
-- Ids are unique only within a platform. A row without one is known by all its values and by how many equal rows
-- precede it: two people who wrote the same thing both count, and loading the file again adds neither.
-- `wording` is the time and words alone, where they are long enough that two people would not share them.
-- These hashes are stored, so they must never change.
WITH hashed AS (
    SELECT
        *,
        md5(to_json([epoch_us(created_at)::VARCHAR, rating::VARCHAR, title, text])::VARCHAR) AS content,
        length(concat(title, text)) >= 30 AS distinctive
    FROM incoming
),
unnamed AS (
    SELECT row, content, distinctive, to_json([content, platform, app_version, country, language])::VARCHAR AS cells
    FROM hashed
    WHERE review_id IS NULL
),
named AS (
    SELECT row, content, distinctive, to_json(['id', platform, review_id])::VARCHAR AS name
    FROM hashed
    WHERE review_id IS NOT NULL
    UNION ALL
    SELECT row, content, distinctive, cells || row_number() OVER (PARTITION BY cells ORDER BY row)
    FROM unnamed
)
SELECT
    md5_number_lower(name) AS review,
    md5_number_lower(name || content) AS version,
    CASE WHEN distinctive THEN md5_number_lower(content) END AS wording
FROM named
ORDER BY row
