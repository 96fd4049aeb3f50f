"""Scores on new questions. They are stored beside a run, and are in none of its figures."""
