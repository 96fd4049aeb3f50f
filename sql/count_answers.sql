-- One row per question, option and cohort that occurs: how many reviews answered that way.
--
-- `responses` has one row per review: its cohort (a week, an age, or a persona and an age) and a column for each
-- question, which holds the option's slot among all the questions' options, or null where the review does not answer.
SELECT slot, cohort, count(*) AS answers
FROM (UNPIVOT responses ON COLUMNS(* EXCLUDE (cohort)) INTO NAME question VALUE slot)
GROUP BY slot, cohort
