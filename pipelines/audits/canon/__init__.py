"""Whether generated text keeps to what was established."""
