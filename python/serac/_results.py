"""What calls return. Each mirrors a struct of the C++ library."""

from dataclasses import dataclass, replace
from typing import Any, Self


@dataclass(frozen=True)
class Snapshot:
    snapshot_id: int
    parent_snapshot_id: int | None
    timestamp_ms: int
    summary: dict[str, str]


@dataclass(frozen=True)
class Ref:
    """A branch or a tag."""

    name: str
    snapshot_id: int
    is_tag: bool
    max_ref_age_ms: int | None
    min_snapshots_to_keep: int | None
    max_snapshot_age_ms: int | None


@dataclass(frozen=True)
class PlannedFile:
    location: str
    rows: int
    bytes: int
    delete_files: list[str]


@dataclass(frozen=True)
class WriteResult:
    rows_inserted: int
    rows_updated: int
    rows_deleted: int
    replaced_partitions: list[str]


@dataclass(frozen=True)
class RewriteResult:
    rewritten_files: int
    rewritten_bytes: int
    added_files: int
    added_bytes: int
    failed_files: int
    removed_delete_files: int


@dataclass(frozen=True)
class ExpiryResult:
    """How many snapshots were forgotten, and how many files deleted."""

    snapshots: int
    data_files: int
    position_delete_files: int
    equality_delete_files: int
    manifests: int
    manifest_lists: int
    statistics_files: int
    bytes: int


@dataclass(frozen=True)
class Finding:
    """Something that a table needs, and the SQL that would mend it."""

    kind: str
    message: str
    statement: str
    is_automatic: bool


@dataclass(frozen=True)
class Problem:
    location: str
    message: str


@dataclass(frozen=True)
class MigratedPartition:
    name: str
    files: int
    rows: int


@dataclass(frozen=True)
class MigrationResult:
    created_table: bool
    files: int
    rows: int
    source_bytes: int
    table_bytes: int
    files_taken_before: int
    partitions: list[MigratedPartition]
    notices: list[str]

    @classmethod
    def _of(cls, members: dict[str, Any]) -> Self:
        partitions = [MigratedPartition(**one) for one in members["partitions"]]
        return replace(cls(**members), partitions=partitions)
