"""Checking whether generated text contradicts a canon, the facts that were established."""
