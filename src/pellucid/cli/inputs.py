"""A module from a file that holds its binary form, that in hexadecimal, or assembly text."""

from pellucid.cli.files import read_input


def read_module_input(path: str, target_environment: str = "") -> bytes:
    """Text gets the version of its `; Version:` header, or else that of the environment."""
    data = read_input(path)
    if data[:4] in (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03"):
        return data
    if not _is_assembly(data):
        from pellucid.spirv.text.hexadecimal import from_hexadecimal

        return from_hexadecimal(data)
    from pellucid.cli.assemble import decode
    from pellucid.spirv.assembler import VERSION_COMMENT, assemble

    text = decode(data).removeprefix("\ufeff")
    return assemble(text, "" if VERSION_COMMENT.match(text) else target_environment)


def _is_assembly(data: bytes) -> bool:
    """UTF-16 counts too, so that it is refused for its encoding. The reader says what anything else is."""
    letters = data.replace(b"\0", b"")
    return b"OpCapability" in letters or b"OpMemoryModel" in letters
