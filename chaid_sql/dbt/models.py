"""Reach a dbt model by name. dbt itself reads the project and the profile, and its adapter makes the connection."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from chaid_sql.backends.base import Engine
from chaid_sql.backends.errors import one_line
from chaid_sql.backends.registry import BY_NAME
from chaid_sql.dbt.project import DbtProject
from chaid_sql.model.errors import DatabaseError, InputError, unknown_name

_QUIET = [
    *("--log-level=none", "--log-level-file=none", "--no-write-json", "--no-use-colors"),
    *("--no-send-anonymous-usage-stats", "--no-version-check", "--no-populate-cache"),
]


@dataclass(frozen=True)
class DbtModel:
    """An open connection, the SELECT of a model's rows, and by column whatever its ``meta`` has under ``chaid``."""

    conn: object = field(repr=False)
    select: str = field(repr=False)
    dialect: str
    hints: dict[str, Any]


@contextmanager
def open_model(project: DbtProject, name: str) -> Iterator[DbtModel]:
    """``name`` is a model, seed or snapshot, or ``source_name.table``. dbt's own output goes to a scratch folder."""
    try:
        adapters = import_module("dbt.adapters.factory")
    except ImportError:
        raise InputError("This needs dbt. Install chaid-sql[dbt] beside your project's adapter.") from None
    secrets = project.secrets()
    # A profile's relative paths, such as a DuckDB file's, are meant from the project's folder.
    with chdir(project.folder), tempfile.TemporaryDirectory(prefix="chaid_sql_") as scratch, ExitStack() as cleanup:
        flags = [*_QUIET, "--project-dir=.", f"--profiles-dir={project.profiles_dir}"]
        flags += [f"--target-path={scratch}", f"--log-path={scratch}"]
        flags += [f"--target={project.target}"] if project.target else []
        manifest = _invoke(["parse", *flags], secrets)
        node, kind = _find(manifest, name), manifest.metadata.adapter_type
        select = f"SELECT * FROM {node.relation_name}"
        if node.relation_name is None:  # an ephemeral model exists only as SQL
            inline = f"SELECT * FROM {{{{ ref({node.package_name!r}, {node.name!r}, version={node.version!r}) }}}}"
            compiled = _invoke(["compile", f"--inline={inline}", *flags], secrets, manifest)
            select = next(each.node.compiled_code for each in compiled if each.node.name == "inline_query")
        conn = _connect(adapters.get_adapter_by_type(kind), cleanup, secrets)
        metas = {column.name: {**column.meta, **column.config.meta} for column in node.columns.values()}
        hints = {column: meta["chaid"] for column, meta in metas.items() if "chaid" in meta}
        yield DbtModel(conn, select, kind, hints)


def _invoke(arguments: list[str], secrets: set[str], manifest: Any = None) -> Any:
    outcome = import_module("dbt.cli.main").dbtRunner(manifest).invoke(arguments)
    if isinstance(outcome.exception, KeyboardInterrupt):  # dbt returns whatever was raised in it
        raise outcome.exception
    if not outcome.success:
        reason = _scrubbed(outcome.exception, secrets)
        raise (DatabaseError if "Database Error" in reason else InputError)(f"dbt failed: {reason}")
    return outcome.result


def _find(manifest: Any, name: str) -> Any:
    """Know a node by the names that dbt's selectors give it. The project's own nodes win over its packages'."""
    nodes = [node for node in manifest.nodes.values() if node.is_refable]
    known = {}
    for node in sorted(nodes, key=lambda node: node.package_name == manifest.metadata.project_name):
        if node.is_versioned:
            known[f"{node.name}.v{node.version}"] = node
        if not node.is_versioned or node.is_latest_version:
            known[node.name] = node
    known |= {f"{source.source_name}.{source.name}": source for source in manifest.sources.values()}
    if name not in known:
        raise unknown_name("dbt model, seed or source", name, known)
    return known[name]


def _connect(adapter: Any, cleanup: ExitStack, secrets: set[str]) -> object:
    engine = BY_NAME.get(adapter.type(), Engine)
    afterwards = cleanup.enter_context(ExitStack())
    cleanup.callback(adapter.cleanup_connections)
    try:
        return engine.dbt_connection(adapter, adapter.acquire_connection("chaid_sql").handle, afterwards)
    except Exception as error:
        reason = _scrubbed(error, secrets)
    # Raised out here so that the adapter's own error is not attached to it.
    raise DatabaseError(f"Cannot connect with the dbt profile: {reason}")


def _scrubbed(error: BaseException | None, secrets: set[str]) -> str:
    """dbt quotes a profile's values when it finds fault with them."""
    message = str(error)
    for secret in sorted({form for each in secrets for form in (each, repr(each)[1:-1])}, key=len, reverse=True):
        message = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", message)
    return one_line(Exception(message))
