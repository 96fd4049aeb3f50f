"""Comparing methods and audiences fairly: frozen frames, and answers from outside."""
