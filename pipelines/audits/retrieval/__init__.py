"""Whether search finds the reviews that are about a concept."""
