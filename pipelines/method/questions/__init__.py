"""The questions, one file per family, and how reviews are counted as answers to them."""
