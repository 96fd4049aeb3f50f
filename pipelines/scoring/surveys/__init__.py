"""Published surveys as external benchmarks. They are kept beside a run and are no part of it."""
