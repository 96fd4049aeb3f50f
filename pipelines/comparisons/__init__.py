"""Comparing methods and audiences on the same reviews and questions.

`frames` freezes reviews and questions so that methods can be ranked on them. `exchange` sends the
questions to somebody else's audience and reads its answers.
"""
