"""Scoring: how close each answerer came to what the held-out reviews really said.

Read it in this order. `real_answers` counts the held-out reviews, `question_scores` scores one
question with the formulas in `metrics`, `summary` averages the questions and adds intervals, `run`
puts all of that into one `Run`, and `archive` stores it.
"""
