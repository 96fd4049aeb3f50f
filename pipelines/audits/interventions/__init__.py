"""The interventions audit, which tests that an audience's answers depend on what they should.

Each probe in `probes.py` changes one thing in a throwaway copy of the reviews (`sandbox.py`), and
asks an engine (`engines.py`) before and after.
"""
