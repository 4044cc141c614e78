"""A small `dxc` program: python dxc.py LIBRARY FLAGS... < SOURCE > MODULE. The library comes without one."""

import ctypes
import sys
import uuid

# From dxcapi.h.
CLSID_COMPILER = uuid.UUID("73e22d93-e6ce-47f3-b5bf-f0664f39c1b0")
IID_COMPILER_3 = uuid.UUID("228b4687-5a6a-4730-900c-9702b2203f54")
IID_RESULT = uuid.UUID("58346cda-dde7-4497-9461-6f87af5e0659")
COMPILER_METHODS = ["Compile"]
RESULT_METHODS = ["GetStatus", "GetResult", "GetErrorBuffer"]
BLOB_METHODS = ["GetBufferPointer", "GetBufferSize"]
CODE_PAGE_UTF8 = 65001


class Source(ctypes.Structure):
    _fields_ = [("text", ctypes.c_char_p), ("size", ctypes.c_size_t), ("code_page", ctypes.c_uint32)]


class Interface:
    """A COM object, whose methods follow the three of IUnknown. It is passed where a call is to fill it in."""

    def __init__(self, methods):
        self.methods = ["QueryInterface", "AddRef", "Release", *methods]
        self.address = ctypes.c_void_p()
        self._as_parameter_ = ctypes.byref(self.address)

    def invoke(self, name, *arguments):
        table = ctypes.POINTER(ctypes.c_void_p).from_address(self.address.value)
        return ctypes.CFUNCTYPE(ctypes.c_size_t)(table[self.methods.index(name)])(self.address, *arguments)


def read_blob(result, getter):
    blob = Interface(BLOB_METHODS)
    result.invoke(getter, blob)
    return ctypes.string_at(blob.invoke("GetBufferPointer"), blob.invoke("GetBufferSize")) if blob.address else b""


def main():
    _, library, *flags = sys.argv
    text = sys.stdin.buffer.read()
    compiler, result, status = Interface(COMPILER_METHODS), Interface(RESULT_METHODS), ctypes.c_int32()
    ctypes.CDLL(library).DxcCreateInstance(CLSID_COMPILER.bytes_le, IID_COMPILER_3.bytes_le, compiler)
    source, words = Source(text, len(text), CODE_PAGE_UTF8), (ctypes.c_wchar_p * len(flags))(*flags)
    compiler.invoke("Compile", ctypes.byref(source), words, len(flags), None, IID_RESULT.bytes_le, result)
    result.invoke("GetStatus", ctypes.byref(status))
    if status.value < 0:
        sys.exit(read_blob(result, "GetErrorBuffer").decode(errors="replace"))
    sys.stdout.buffer.write(read_blob(result, "GetResult"))


if __name__ == "__main__":
    main()
