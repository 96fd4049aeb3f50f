"""Real answers, metrics, references, intervals and the stored run."""
