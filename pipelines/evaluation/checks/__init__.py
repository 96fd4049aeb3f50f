"""Great Expectations suites that refuse a step before its result becomes current."""
