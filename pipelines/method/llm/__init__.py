"""Calling a language model: once per request, within a budget, and never faking an answer.

Start at `caller`, which answers a batch of requests from the `cache` and fetches the rest through a
`connection`. A call that fails is an error, and never counts as an abstention.
"""
