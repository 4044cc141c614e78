"""spirv-val as a library. Starting the program would take longer than optimizing a small module."""

import ctypes
from functools import cache
from pathlib import Path

from support.tools import find_tool

ENVIRONMENTS = [0, 2, 10, 17, 20, 22, 24]  # SPV_ENV_UNIVERSAL_1_0 to 1_6.


class Diagnostic(ctypes.Structure):
    _fields_ = [("position", ctypes.c_size_t * 3), ("error", ctypes.c_char_p)]


@cache
def _library() -> ctypes.CDLL:
    prefix = Path(find_tool("spirv-val")).resolve().parents[1]
    library = ctypes.CDLL(str(next(prefix.glob("lib*/**/libSPIRV-Tools-shared.*"))))
    library.spvContextCreate.restype = ctypes.c_void_p
    return library


@cache
def _context(minor_version: int) -> ctypes.c_void_p:
    return ctypes.c_void_p(_library().spvContextCreate(ENVIRONMENTS[minor_version]))


def complaint(module: bytes) -> str:
    """What spirv-val has against the module, under the rules of its own version. Empty if nothing."""
    diagnostic = ctypes.POINTER(Diagnostic)()
    length = ctypes.c_size_t(len(module) // 4)
    if _library().spvValidateBinary(_context(module[5]), module, length, ctypes.byref(diagnostic)) == 0:
        return ""
    text = diagnostic.contents.error.decode(errors="replace") if diagnostic else "invalid"
    _library().spvDiagnosticDestroy(diagnostic)
    return " ".join(text.split())
