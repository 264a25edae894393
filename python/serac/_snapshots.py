from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Self

from serac import _native
from serac._pending import Pending

type Step = Callable[[_native.Table], None]


class ManageSnapshots(Pending):
    """Changes of branches and tags, which commit together."""

    def __init__(self, together: Callable[[], AbstractContextManager[_native.Table]]) -> None:
        self._together = together
        self._steps: list[Step] = []

    def commit(self) -> None:
        if self._steps:
            with self._together() as table:
                for step in self._steps:
                    step(table)
            self._steps = []

    def create_tag(
        self, snapshot_id: int, tag_name: str, max_ref_age_ms: int | None = None
    ) -> Self:
        return self._create(
            name=tag_name, snapshot_id=snapshot_id, is_tag=True, max_ref_age_ms=max_ref_age_ms
        )

    def create_branch(
        self,
        snapshot_id: int,
        branch_name: str,
        max_ref_age_ms: int | None = None,
        max_snapshot_age_ms: int | None = None,
        min_snapshots_to_keep: int | None = None,
    ) -> Self:
        return self._create(
            name=branch_name,
            snapshot_id=snapshot_id,
            max_ref_age_ms=max_ref_age_ms,
            max_snapshot_age_ms=max_snapshot_age_ms,
            min_snapshots_to_keep=min_snapshots_to_keep,
        )

    def remove_tag(self, tag_name: str) -> Self:
        return self._add(lambda table: table.drop_ref(tag_name))

    def remove_branch(self, branch_name: str) -> Self:
        return self._add(lambda table: table.drop_ref(branch_name))

    def fast_forward(self, branch_name: str, to_ref: str) -> Self:
        return self._add(lambda table: table.fast_forward(branch_name, to_ref))

    def rollback_to_snapshot(self, snapshot_id: int) -> Self:
        return self._add(lambda table: table.roll_back_to(snapshot_id))

    def rollback_to_timestamp(self, timestamp_ms: int) -> Self:
        return self._add(lambda table: table.roll_back_to_time(timestamp_ms))

    def set_current_snapshot(self, snapshot_id: int) -> Self:
        return self._add(lambda table: table.set_current_snapshot(snapshot_id))

    def cherry_pick(self, snapshot_id: int) -> Self:
        return self._add(lambda table: table.cherry_pick(snapshot_id))

    def _create(self, **ref: object) -> Self:
        return self._add(lambda table: table.create_ref(ref))

    def _add(self, step: Step) -> Self:
        self._steps.append(step)
        return self
