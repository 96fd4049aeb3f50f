"""An audit's request as Dagster run config, with every option visible in the Launchpad."""

from typing import Any, cast

import dagster as dg
from pydantic import Field, create_model

from pipelines.audits.interface import AuditRequest

_UNSET = ""
"""The default in place of None, since the Launchpad of assets hides a field that is None."""


def config_class_of(request: type[AuditRequest]) -> type[dg.Config]:
    """The request's fields as a subclass of Dagster's `Config`, which the audits may not import."""
    optional: dict[str, Any] = {
        name: (field.annotation, Field(default=_UNSET, description=field.description))
        for name, field in request.model_fields.items()
        if field.default is None
    }
    bases: Any = (dg.Config, request)
    return cast(type[dg.Config], create_model(request.__name__, __base__=bases, **optional))


def request_from(config: dg.Config, request: type[AuditRequest]) -> AuditRequest:
    return request(**{name: value for name, value in config if value != _UNSET})
