"""The Celery app of a cluster's workers: Dagster's own, with results that do not expire."""

from dagster_celery.app import app

# Dagster fails a run whose task Celery does not know, and by default Celery forgets a task a day
# after it starts. The worker sets the expiry, so the run launcher's `config_source` cannot.
app.conf.result_expires = None
