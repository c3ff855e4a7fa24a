"""Numba's cache of machine code, made one that can only save time and never stop the work."""

import pickle
import zlib
from contextlib import suppress
from typing import Any

from numba.core import serialize
from numba.core.caching import CompileResultCacheImpl, FunctionCache


class _CheckedEntries(CompileResultCacheImpl):
    """Entries with a checksum, since damaged machine code would crash the process."""

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        return f"checked-{super().get_filename_base(fullname, abiflags)}"

    def reduce(self, cres: Any) -> tuple[int, bytes]:
        content = serialize.dumps(super().reduce(cres))
        return zlib.crc32(content), content

    def rebuild(self, target_context: Any, payload: tuple[int, bytes]) -> Any:
        checksum, content = payload
        if zlib.crc32(content) != checksum:
            raise ValueError("the entry is damaged")
        return super().rebuild(target_context, pickle.loads(content))


class ForgivingCache(FunctionCache):
    """What cannot be read is compiled again, and what cannot be written stays in memory."""

    _impl_class = _CheckedEntries

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # saving reads the index too
            super().save_overload(sig, data)
