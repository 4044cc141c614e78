"""A module from a file that holds its binary form, that in hexadecimal, or assembly text."""

from pellucid.cli.files import read_input
from pellucid.errors import InvalidModuleError
from pellucid.spirv.words import has_magic_number


def read_module_input(path: str, target_environment: str = "") -> bytes:
    """Text gets the version of its `; Version:` header, or else that of the environment."""
    data = read_input(path)
    if has_magic_number(data):
        return data
    if not _is_assembly(data):
        from pellucid.spirv.text.hexadecimal import from_hexadecimal

        return from_hexadecimal(data)
    from pellucid.spirv.assembler import VERSION_COMMENT, assemble

    text = decode_assembly(data).removeprefix("\ufeff")
    return assemble(text, "" if VERSION_COMMENT.match(text) else target_environment)


def _is_assembly(data: bytes) -> bool:
    """UTF-16 counts too, so that it is refused for its encoding. The reader says what anything else is."""
    letters = data.replace(b"\0", b"")
    return b"OpCapability" in letters or b"OpMemoryModel" in letters


def decode_assembly(data: bytes) -> str:
    if has_magic_number(data):
        raise InvalidModuleError("this is a binary module, not text", advice="`pellucid dis` turns it into text.")
    if b"\0" in data:
        raise InvalidModuleError(
            "this is not UTF-8 text: it holds a null byte", advice="If it is UTF-16, save it again as UTF-8."
        )
    return data.decode("utf-8", "surrogateescape")
