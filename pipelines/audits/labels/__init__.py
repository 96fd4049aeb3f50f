"""The label audit, which measures theme and tone labels against people's.

`handout.py` draws a round of reviews and writes the raters' sheets. `filled_sheets.py` loads them
again, `reference.py` finds the raters' consensus, and `run.py` scores a labeller against it.
"""
