"""sqlite-utils, loaded on SQLCipher and without the numerical libraries that it would import only to name types."""

import sys
from threading import get_ident

from sqlcipher3 import dbapi2 as sqlcipher  # type: ignore[import-untyped, unused-ignore]

__all__ = ["Database", "Migrations", "sqlcipher"]


class _WithoutNumerics:
    """Hides them from this thread alone, since another may be loading numpy at the same moment."""

    def __init__(self) -> None:
        self._thread = get_ident()

    def find_spec(self, name: str, *_: object) -> None:
        if name in ("numpy", "pandas") and get_ident() == self._thread:
            raise ModuleNotFoundError(name)


# sqlite-utils catches the exceptions of whichever driver it finds under this name.
sys.modules.update({"pysqlite3": sys.modules["sqlcipher3"], "pysqlite3.dbapi2": sqlcipher})
# The list is replaced, never changed in place, as another thread may be walking it.
sys.meta_path = [_WithoutNumerics(), *sys.meta_path]
try:
    from sqlite_utils import Database, Migrations
finally:
    sys.meta_path = [finder for finder in sys.meta_path if not isinstance(finder, _WithoutNumerics)]
