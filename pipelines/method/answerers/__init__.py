"""Everything that answers: personas, retrieval, the engine and the baselines."""
