"""Apache Iceberg tables, from Python. Start with load_catalog()."""

from serac import _native
from serac._catalog import Catalog, CatalogTransaction, Session, load_catalog
from serac._errors import (
    AlreadyExistsError,
    CommitUnknownError,
    ConflictError,
    CorruptError,
    InvalidError,
    NoKeyError,
    NotFoundError,
    SeracError,
    StorageError,
    UnsupportedError,
)
from serac._evolution import UpdateSchema, UpdateSpec
from serac._maintenance import ExpireSnapshots, Maintenance
from serac._results import (
    ExpiryResult,
    Finding,
    MigratedPartition,
    MigrationResult,
    PlannedFile,
    Problem,
    Ref,
    RewriteResult,
    Snapshot,
    WriteResult,
)
from serac._rows import Rows
from serac._scan import Inspect, Scan
from serac._schema import Field, Schema
from serac._snapshots import ManageSnapshots
from serac._table import Table, Transaction, open_table
from serac._tasks import RewriteTask, ScanTask, Workers, WrittenFiles

__version__: str = _native.version

__all__ = [
    "AlreadyExistsError",
    "Catalog",
    "CatalogTransaction",
    "CommitUnknownError",
    "ConflictError",
    "CorruptError",
    "ExpireSnapshots",
    "ExpiryResult",
    "Field",
    "Finding",
    "Inspect",
    "InvalidError",
    "Maintenance",
    "ManageSnapshots",
    "MigratedPartition",
    "MigrationResult",
    "NoKeyError",
    "NotFoundError",
    "PlannedFile",
    "Problem",
    "Ref",
    "RewriteResult",
    "RewriteTask",
    "Rows",
    "Scan",
    "ScanTask",
    "Schema",
    "SeracError",
    "Session",
    "Snapshot",
    "StorageError",
    "Table",
    "Transaction",
    "UnsupportedError",
    "UpdateSchema",
    "UpdateSpec",
    "Workers",
    "WriteResult",
    "WrittenFiles",
    "load_catalog",
    "open_table",
]

# Tracebacks and pickles name them by where users find them.
for _name in __all__:
    globals()[_name].__module__ = __name__
