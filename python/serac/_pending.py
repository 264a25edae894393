from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

from serac import _native


class Pending(ABC):
    """Changes that wait for commit(), or for a `with` block to end without an exception."""

    @abstractmethod
    def commit(self) -> object: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None:
            self.commit()


def end_transaction(
    transaction: _native.Transaction, commit: Callable[[], object], *, has_failed: bool
) -> None:
    """At the end of its `with` block, which may have committed it already."""
    try:
        if not has_failed and transaction.is_open():
            commit()
    finally:
        transaction.roll_back()
