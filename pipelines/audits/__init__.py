"""Audits, which measure one part of the method against people or against a known answer.

An audit is an `AuditDefinition` and a function `run_audit(request, context)`, with the types in
`interface.py`. A line in `registry.py` gives it a Dagster job and assets. A small audit fits in one
module. The present ones are packages that start from the same three files:

    definition.py   what the user can ask for, and the names of the job and assets
    run.py          `run_audit`, which measures and stores
    audit.py        the document that is stored

`canon/` is part of the simulator audit, and `reading_study/` builds the extension that gathers its
logs. `agreement/` holds the statistics of raters, which store nothing and need no job.
"""
