"""Forecasting the coming reviews: who will write, what they will answer, and the likely error.

Start at `model`. The arrays here are described by their axes, such as "origins × slots":

- fading: the weights by age of `trend.fading`, from no decay to a half-life of a week.
- origins: the days from which a forecast is made. The first is the cut-off, where training ends.
  The others start the inner backtests, which test the forecast on earlier windows within training.
- personas, and ratings: the points of the rating scale, lowest first.
- slots: every option of every question, with each question's options side by side.
- cohorts: every combination of a persona, a rating and an age in days.
"""
