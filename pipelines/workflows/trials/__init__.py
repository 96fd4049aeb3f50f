"""What a user does with a trial: open a round, enter answers and read the result."""
