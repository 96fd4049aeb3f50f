"""Great Expectations suites that refuse a result before anything can read it.

To add a check, write a function that returns a `Suite`, as in `holdout.py`, and name it in its
step's `checks` in `evaluation/steps.py`.
"""
