from abc import ABC, abstractmethod
from typing import Self


class Pending(ABC):
    """Changes that wait for commit(), or for a `with` block to end without an exception."""

    @abstractmethod
    def commit(self) -> object: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None:
            self.commit()
