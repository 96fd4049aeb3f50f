"""The retrieval audit, which measures whether search finds the reviews about a concept.

`subjects.py` loads the reviews and concepts, `retrievers.py` searches, people or `judging.py`
grade the results, and `measuring.py` works out the figures.
"""
