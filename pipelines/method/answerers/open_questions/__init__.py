"""Answering a question that belongs to no family, by retrieving reviews and counting them.

    reading    what the question asks: its subject, its judgement and whose reviews bear on it
    scales     whether the options run from bad to good, and in which order
    search     which reviews use a phrase, or words that `vocabulary` finds to mean the same
    evidence   how each of those reviews votes; `choices` and `opinions` hold the two rules
    engine     the shares, as a forecast of the votes
    judging    a language model reads the question and votes for each review instead

`word_lists` has all the words that these know in advance, and `word_kinds` looks words up in it.
"""
