"""Explanations of terms. This imports nothing, so that the command line can start quickly."""

NDAM_EXPLAINED = "NDAM is the overlap of the audience's answers with the real ones, from 0 to 1."
