"""Scoring somebody else's audience.

`pack` writes what that audience is given: the training reviews and the questions. `answer_file`
reads what it sends back. The file's rows become entries (`long_form`, `wide_form`), and `tally`
turns the entries into one answer for each question.

To read another survey tool's export, add a module to `tools/` and call it from `formats.py`.
"""
