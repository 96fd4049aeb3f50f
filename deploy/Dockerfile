# Untried: this image has never been built. Its context is the top of the repository.
FROM python:3.11-slim

WORKDIR /opt/hindcast
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY extension extension
COPY hindcast hindcast
COPY pipelines pipelines
COPY reports reports
COPY sql sql
RUN pip install --no-cache-dir uv && uv sync --frozen --no-cache --no-dev --no-editable --extra cluster

# A new volume copies its owner from these folders, so create them as the user that runs Hindcast.
RUN useradd --uid 1000 --create-home hindcast \
    && install -d -o hindcast -g hindcast /hindcast /hindcast/dagster /hindcast/inbox
USER hindcast
ENV PATH=/opt/hindcast/.venv/bin:$PATH HINDCAST_HOME=/hindcast DAGSTER_HOME=/hindcast/dagster
WORKDIR /hindcast/dagster
