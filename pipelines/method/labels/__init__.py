"""Themes, features and sentiment: learnt from training, then applied unchanged to both sides."""
