"""Everything that learns from reviews or answers a question. None of it sees held-out reviews."""
