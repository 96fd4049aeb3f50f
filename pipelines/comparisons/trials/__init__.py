"""Trials: answers that are sealed before the reviews which score them have been written.

A trial is a series of rounds, and each round goes through these modules in order:

    opening   fixes the window, the labeller and the questions, as the round's `terms`
    sealing   stores an entrant's file, if the window has not begun
    scoring   runs the usual steps for each entry, once the window and the lag have passed
    withheld  scores the new questions, on any themes that were left out of the pack
    result    pools the rounds and the audiences, and decides about each entrant

`archive` reads a round's files, and refuses any that has changed. A screening is a trial on past
windows, whose entries are therefore not sealed. In `forecasts`, Hindcast enters its own audience.
"""
