from __future__ import annotations

import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Self

from serac import _native
from serac._arguments import Identifier, Location, Settings, name_parts, name_text, setting_texts
from serac._errors import AlreadyExistsError, InvalidError
from serac._origin import CatalogOrigin, TableOrigin
from serac._pending import end_transaction
from serac._results import MigrationResult
from serac._rows import Rows
from serac._schema import SchemaLike, native_schema
from serac._table import Table
from serac._tasks import Workers, native_workers

_log = logging.getLogger("serac")


def load_catalog(name: str | None = None, **properties: object) -> Catalog:
    """Opens a catalog of .pyiceberg.yaml or the environment, or one that `properties` describe.

    `load_catalog(warehouse="folder")` is the embedded catalog in that folder.
    """
    return Catalog(CatalogOrigin(**_native.Catalog.resolve(name or "", setting_texts(properties))))


class _Tables:
    """What a catalog and its transactions both do."""

    _origin: CatalogOrigin
    _catalog: _native.Catalog
    _transaction: _native.Transaction | None = None

    def load_table(self, identifier: Identifier) -> Table:
        return self._wrap((self._transaction or self._catalog).load_table(name_text(identifier)))

    def create_table(
        self,
        identifier: Identifier,
        schema: SchemaLike,
        location: Location | None = None,
        partition_spec: str | None = None,
        sort_order: str | None = None,
        properties: Settings | None = None,
    ) -> Table:
        """The schema is text ("id long not null, name string"), an Arrow schema or a data frame.

        The partitioning and the order are spelled as in SQL: "day(ts), bucket(16, id)", "id desc".
        """
        texts = setting_texts(properties)
        columns = native_schema(schema, 3 if texts.get("format-version") == "3" else 2)
        options = {
            "location": None if location is None else os.fspath(location),
            "partition_by": partition_spec,
            "sort_by": sort_order,
            "properties": texts,
        }
        owner = self._transaction or self._catalog
        return self._wrap(owner.create_table(name_text(identifier), columns, options))

    def _wrap(self, table: _native.Table) -> Table:
        origin = TableOrigin(self._origin, table.name())
        return Table(table, origin, self._catalog, self._transaction)


class Catalog(_Tables):
    """Namespaces, tables and views. Threads may share one. A pickle holds its settings."""

    def __init__(self, origin: CatalogOrigin) -> None:
        self._origin = origin
        self._catalog = origin.open()

    def __reduce__(self) -> tuple[Any, ...]:
        return Catalog, (self._origin,)

    def create_namespace(self, namespace: Identifier, properties: Settings | None = None) -> None:
        self._catalog.create_namespace(name_text(namespace), setting_texts(properties))

    def create_namespace_if_not_exists(
        self, namespace: Identifier, properties: Settings | None = None
    ) -> None:
        with suppress(AlreadyExistsError):
            self.create_namespace(namespace, properties)

    def namespace_exists(self, namespace: Identifier) -> bool:
        return self._catalog.has_namespace(name_text(namespace))

    def list_namespaces(self, namespace: Identifier = ()) -> list[tuple[str, ...]]:
        return list(map(name_parts, self._catalog.list_namespaces(name_text(namespace))))

    def load_namespace_properties(self, namespace: Identifier) -> dict[str, str]:
        return self._catalog.namespace_properties(name_text(namespace))

    def update_namespace_properties(
        self, namespace: Identifier, removals: Iterable[str] = (), updates: Settings | None = None
    ) -> None:
        self._catalog.update_namespace(name_text(namespace), setting_texts(updates), list(removals))

    def drop_namespace(self, namespace: Identifier) -> None:
        self._catalog.drop_namespace(name_text(namespace))

    def create_table_if_not_exists(
        self,
        identifier: Identifier,
        schema: SchemaLike,
        location: Location | None = None,
        partition_spec: str | None = None,
        sort_order: str | None = None,
        properties: Settings | None = None,
    ) -> Table:
        with suppress(AlreadyExistsError):
            return self.create_table(
                identifier, schema, location, partition_spec, sort_order, properties
            )
        return self.load_table(identifier)

    def table_exists(self, identifier: Identifier) -> bool:
        return self._catalog.has_table(name_text(identifier))

    def list_tables(self, namespace: Identifier) -> list[tuple[str, ...]]:
        return list(map(name_parts, self._catalog.list_tables(name_text(namespace))))

    def list_views(self, namespace: Identifier) -> list[tuple[str, ...]]:
        return list(map(name_parts, self._catalog.list_views(name_text(namespace))))

    def register_table(self, identifier: Identifier, metadata_location: Location) -> Table:
        location = os.fspath(metadata_location)
        return self._wrap(self._catalog.register_table(name_text(identifier), location))

    def rename_table(self, from_identifier: Identifier, to_identifier: Identifier) -> Table:
        self._catalog.rename_table(name_text(from_identifier), name_text(to_identifier))
        return self.load_table(to_identifier)

    def drop_table(self, identifier: Identifier) -> None:
        """Forgets the table, and leaves its files."""
        self._catalog.drop_table(name_text(identifier))

    def purge_table(self, identifier: Identifier) -> None:
        """Forgets the table, and deletes its files."""
        self._catalog.purge_table(name_text(identifier))

    def transaction(self) -> CatalogTransaction:
        return CatalogTransaction(self)

    def sql(self, statements: str) -> Rows:
        """Runs the statements in a session of their own, and streams the rows of the last."""
        session = self.session()
        rows = session.sql(statements)
        if session.in_transaction:
            session.sql("ROLLBACK")
            raise InvalidError(
                "BEGIN has no COMMIT, so it was rolled back; a session() keeps a transaction open"
            )
        return rows

    def session(self) -> Session:
        return Session(self._catalog.session())

    def migrate(
        self,
        source: Location,
        identifier: Identifier,
        *,
        rewrite: bool = False,
        deep: bool = False,
        partition_spec: str | None = None,
        sort_order: str | None = None,
        properties: Settings | None = None,
        columns: str | None = None,
        serde: Settings | None = None,
        partition_filter: Settings | None = None,
        again: bool = False,
        ignore_changes: bool = False,
        workers: Workers | None = None,
    ) -> MigrationResult:
        """Brings in a Hive folder or table, as `serac migrate` does, in one checked commit."""
        options = {
            "path": os.fspath(source),
            "columns": columns,
            "serde": setting_texts(serde),
            "partition_filter": setting_texts(partition_filter),
            "again": again,
            "ignore_changes": ignore_changes,
            "rewrite": rewrite,
            "deep": deep,
            "partition_by": partition_spec,
            "sort_by": sort_order,
            "properties": setting_texts(properties),
            "workers": native_workers(workers, self._origin),
        }
        return MigrationResult._of(self._catalog.migrate(name_text(identifier), options))


class CatalogTransaction(_Tables):
    """Changes to several tables that commit together at the end of a `with` block, or never."""

    _transaction: _native.Transaction

    def __init__(self, catalog: Catalog) -> None:
        self._origin = catalog._origin
        self._catalog = catalog._catalog
        self._transaction = self._catalog.begin()

    def commit(self) -> None:
        self._transaction.commit()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        end_transaction(self._transaction, self.commit, has_failed=kind is not None)


class Session:
    """Runs SQL, and keeps settings, temporary tables and an open transaction between calls."""

    def __init__(self, native: _native.Session) -> None:
        self._native = native

    @property
    def in_transaction(self) -> bool:
        return self._native.in_transaction()

    def sql(self, statements: str) -> Rows:
        """Streams the rows of the last statement, until the session is used again.

        What the others did goes to the logger "serac".
        """
        try:
            return Rows(self._native.query(statements))
        finally:
            for notice in self._native.take_notices():
                _log.info("%s", notice)
