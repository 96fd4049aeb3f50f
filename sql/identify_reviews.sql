-- Gives each row of one export its keys. Returns one row per input row, in the same order:
--
--   review   Identifies the review across its edits. It hashes the platform and the id, because
--            ids are unique only within a platform.
--   version  Identifies this version of the review. It also hashes the time, rating and text.
--   wording  Hashes only the time, rating and text, to find the same review under another id.
--            It is null for a text so short that two people could both have written it.
--
-- A row without an id is identified by its values and by how many equal rows come before it. So
-- two people who wrote the same thing both count, and loading the file again adds neither.
--
-- These hashes are stored, so they must never change.
WITH hashed AS (
    SELECT
        *,
        md5(
            to_json([epoch_us(created_at)::VARCHAR, rating::VARCHAR, title, text])::VARCHAR
        ) AS content,
        length(concat(title, text)) >= 30 AS distinctive
    FROM incoming
),
unnamed AS (
    SELECT
        row,
        content,
        distinctive,
        to_json([content, platform, app_version, country, language])::VARCHAR AS cells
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
