"""Published surveys as external benchmarks. Their scores are stored beside a run, not in it."""
