"""Calling a language model: once for each request, within a budget, and never taking a failure for an answer."""
