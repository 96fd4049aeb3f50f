"""The audits as Dagster assets. Each audit is one op, which takes its request as configuration."""

import datetime as dt
import importlib.util
from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg

from pipelines.assets.audit_config import config_class_of, request_from
from pipelines.assets.details import CodeLocation, asset_details
from pipelines.assets.experiment import ExperimentResource
from pipelines.assets.failures import IN_MEMORY, as_dagster_failure, with_notes_for_ui
from pipelines.assets.metadata import ROWS, Metadata, preview, table
from pipelines.assets.site_links import SiteLinks
from pipelines.audits.interface import AssetSummary, AuditContext, AuditDefinition
from pipelines.evaluation.runner import Progress
from pipelines.resources.home import HomeResource
from pipelines.resources.language_model import LanguageModel
from pipelines.store.columns import Column


def audit_assets(audit: AuditDefinition, progress: Progress) -> dg.AssetsDefinition:
    """The op that runs this audit and materialises its assets."""
    code = _code_of(audit)
    columns = {asset.key: asset.columns for asset in audit.assets}
    specs = [
        dg.AssetSpec(
            asset.key,
            deps=asset.deps,
            description=asset.description,
            group_name=audit.op,
            **asset_details({"python"}, asset.columns, code),
        ).with_io_manager_key(IN_MEMORY)
        for asset in audit.assets
    ]
    config_class = config_class_of(audit.request)

    @dg.multi_asset(name=audit.op, specs=specs)
    def run_audit(
        config: config_class,  # type: ignore[valid-type]
        home: HomeResource,
        language_model: LanguageModel,
    ) -> Iterator[dg.MaterializeResult[Any]]:
        with as_dagster_failure():
            context = AuditContext(
                home=home.folder,
                settings=home.settings(),
                started_at=dt.datetime.now(dt.UTC),
                progress=progress,
                find_evaluation=lambda **options: ExperimentResource(**options).evaluation(home),
                language_model=language_model,
                meter_prefix=audit.meter_prefix,
            )
            result = audit.run(request_from(config, audit.request), context)
            site = SiteLinks(context.home, context.settings)
            for key, summary in result.summaries.items():
                metadata = {
                    ROWS: summary.rows,
                    "path": dg.MetadataValue.path(result.path),
                    **site.front_page(),
                    **with_notes_for_ui(summary.values),
                    **_preview_of(summary, columns[key]),
                    **{name: table(rows) for name, rows in summary.tables.items()},
                }
                for_command = {"path": result.path, **summary.values}
                yield dg.MaterializeResult(asset_key=key, metadata=metadata, value=for_command)
            if result.error:
                raise result.error

    return run_audit


def _preview_of(summary: AssetSummary, columns: Sequence[Column]) -> Metadata:
    """The summary's totals, or else its rows in exactly the columns that its asset declares."""
    if summary.grouped_by:
        return preview(summary.preview, summary.grouped_by)
    return preview([{each.name: row[each.name] for each in columns} for row in summary.preview])


def _code_of(audit: AuditDefinition) -> CodeLocation:
    """The file that runs the audit. It is found without importing it, which would be slow."""
    module = importlib.util.find_spec(audit.module)
    if module is None or module.origin is None:
        raise ModuleNotFoundError(audit.module)
    return CodeLocation(module.origin, line_number=None, label=audit.op)
