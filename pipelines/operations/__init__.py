"""Looking after a home: the night's plan, the inbox, status, erasure, clean-up and alerts."""
