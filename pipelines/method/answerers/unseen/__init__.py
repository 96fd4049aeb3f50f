"""Answering about a topic that the audience has never seen: how will those who mention it rate?

`blind` removes the topic's reviews from training, and each engine is given only what remains. The
local one is in `forecast`. `baselines` counts what they are compared with.
"""
