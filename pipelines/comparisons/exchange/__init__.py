"""Scoring somebody else's audience: a blind pack goes out, and its answers come back."""
