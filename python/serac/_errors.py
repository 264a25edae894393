class SeracError(Exception):
    """The base of all that Serac raises. The message names the table, file or column."""


class InvalidError(SeracError, ValueError):
    """The request, or the rows given, are at fault."""


class NotFoundError(SeracError, LookupError):
    """There is no such namespace, table, snapshot or file."""


class AlreadyExistsError(SeracError):
    """The name is taken, or the files were committed before."""


class ConflictError(SeracError):
    """Another writer got there first. Nothing was committed."""


class CommitUnknownError(SeracError):
    """The commit may have landed: look at the table before trying again."""


class CorruptError(SeracError):
    """A file is truncated or damaged."""


class UnsupportedError(SeracError):
    """This version cannot do that."""


class StorageError(SeracError, OSError):
    """Storage, the catalog or the source of the rows failed."""


class NoKeyError(SeracError):
    """The key to something encrypted is missing, wrong or refused."""
