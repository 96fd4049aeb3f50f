"""Themes, features and sentiment: learnt from training, then applied unchanged to both windows.

Start at `codebook`, which chooses the topics and labels reviews with them.
"""
