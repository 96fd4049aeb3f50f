"""Statistics of any ratings: whether raters agree, how each behaves, and how many are enough."""
