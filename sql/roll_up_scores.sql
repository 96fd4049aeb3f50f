-- One row per answerer for each family, and one with a null family for them all.
--
-- `scores` has one row per audience, question and answerer, with null scores where it abstained. Each score is the
-- mean over audiences of the mean over families of the mean over questions; coverage is over all questions alike.
-- Sums are ordered, so they never vary.
WITH families AS (
    SELECT
        answerer,
        audience,
        family,
        count(*) AS questions,
        count(ndam) AS answered,
        min(n) AS fewest_answers,
        max(n) AS most_answers,
        avg(coalesce(ndam, 0) ORDER BY id) AS end_to_end,
        avg(ndam ORDER BY id) AS when_answered,
        avg(coalesce(one_minus_mae, 0) ORDER BY id) AS one_minus_mae,
        avg(ceiling ORDER BY id) AS ceiling,
        avg(noise_limit ORDER BY id) AS noise_limit
    FROM scores
    GROUP BY answerer, audience, family
),
audiences AS (
    SELECT
        answerer,
        audience,
        family,
        sum(questions) AS questions,
        sum(answered) AS answered,
        min(fewest_answers) AS fewest_answers,
        max(most_answers) AS most_answers,
        avg(end_to_end ORDER BY family) AS end_to_end,
        avg(when_answered ORDER BY family) AS when_answered,
        avg(one_minus_mae ORDER BY family) AS one_minus_mae,
        avg(ceiling ORDER BY family) AS ceiling,
        avg(noise_limit ORDER BY family) AS noise_limit
    FROM families
    GROUP BY GROUPING SETS ((answerer, audience, family), (answerer, audience))
)
SELECT
    answerer,
    family,
    sum(questions)::BIGINT AS questions,
    sum(answered) / sum(questions) AS coverage,
    min(fewest_answers) AS fewest_answers,
    max(most_answers) AS most_answers,
    avg(end_to_end ORDER BY audience) AS ndam,
    avg(when_answered ORDER BY audience) AS ndam_when_answered,
    avg(one_minus_mae ORDER BY audience) AS one_minus_mae,
    avg(ceiling ORDER BY audience) AS ceiling,
    avg(noise_limit ORDER BY audience) AS noise_limit
FROM audiences
GROUP BY answerer, family
