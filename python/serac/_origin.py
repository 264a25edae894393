"""How another process opens the same catalog or table. These are what pickles hold."""

import os
from dataclasses import dataclass, field

from serac import _native


def absolute(location: str) -> str:
    """Another process may have another working folder."""
    return location if ":" in location.split("/")[0] else os.path.abspath(location)


@dataclass(frozen=True)
class CatalogOrigin:
    name: str
    settings: dict[str, str] = field(repr=False)

    def open(self, defaults: dict[str, str] | None = None) -> _native.Catalog:
        return _native.Catalog.load(self.name, (defaults or {}) | self.settings)


@dataclass(frozen=True)
class TableOrigin:
    """A table of a catalog, or else a metadata file."""

    catalog: CatalogOrigin
    name: str
    is_static: bool = False

    def open(
        self, defaults: dict[str, str] | None = None
    ) -> tuple[_native.Table, _native.Catalog | None]:
        if self.is_static:
            return _native.Table.open(self.name, (defaults or {}) | self.catalog.settings), None
        catalog = self.catalog.open(defaults)
        return catalog.load_table(self.name), catalog
