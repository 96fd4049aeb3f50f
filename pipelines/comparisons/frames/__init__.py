"""Frames: fixed sets of reviews and questions, on which methods can be compared.

A live score changes with the reviews as well as with the method. A frozen frame holds the reviews,
labels, questions and real answers still (`freezing`), so that runs on it can be ranked
(`comparing`, `leaderboard`, `gates`). A snapshot is a frame that also has its runs of record
(`record`), and that can be written to one file and restored elsewhere (`bundle`).
"""
