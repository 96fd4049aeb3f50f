"""Scoring somebody else's audience.

`pack` builds what that audience is given, the training reviews and the questions, and `pack_files`
writes it. `answer_file` reads what the audience sends back. The file's rows become entries
(`long_form`, `wide_form`), and `tally` turns the entries into one answer for each question.

To read another survey tool's export, add a module to `tools/` and call it from `formats.py`.
"""
