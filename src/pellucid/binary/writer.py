"""A module to bytes. The code is written as it stands: nothing here changes it."""

from __future__ import annotations

from pellucid.binary.code_writer import CodeWriter
from pellucid.binary.debug_writer import DebugWriter
from pellucid.binary.declaration_writer import DeclarationWriter, is_remark
from pellucid.binary.encoder import Encoder
from pellucid.binary.metadata_writer import MetadataWriter
from pellucid.binary.sections import Section
from pellucid.debuginfo.metadata import string_of
from pellucid.errors import UnsupportedError
from pellucid.ir.debug import current
from pellucid.ir.module import DEFAULT_ID_BOUND, Module
from pellucid.ir.nodes import Instruction
from pellucid.ir.options import Options
from pellucid.spirv.opcodes import Op
from pellucid.spirv.words import MAGIC, text_to_words, to_bytes


def write_module(module: Module, options: Options | None = None) -> bytes:
    """The module stays usable, and keeps the ids that it was written with."""
    limit = DEFAULT_ID_BOUND if options is None else options.id_bound
    bound = module.bound
    data = Writer(module).write()
    if module.bound > limit and bound > 1:
        module.renumber()
        data = Writer(module).write()
    if module.bound > limit:
        cause = f"the result needs {module.bound} ids, and the limit is {limit}"
        raise UnsupportedError(cause, "", "Nothing was written. Raise the limit with --max-id-bound, or try -Os.")
    return data


def keep_only_used(module: Module) -> None:
    """Drops the plain constants and scalar types that nothing uses, and orders the rest by their first use."""
    for item in module.globals:
        is_plain = item.is_constant or item.opcode == Op.TYPE_VOID or (item is item.type and item.type.is_scalar)
        if is_plain and item.annotations is None and item.name is None:
            item.pinned = False
    writer = Writer(module)
    writer.write(by_use=True)
    module.globals = writer.declarations.order + [item for item in module.globals if is_remark(item)]


class Writer:
    """Writes the functions first, since they decide which globals are needed."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._encoder = Encoder(module)
        self._metadata = MetadataWriter(self._encoder)
        self.declarations = DeclarationWriter(self._encoder)
        self._code = CodeWriter(self._encoder, DebugWriter(self._encoder, self._metadata))

    def write(self, by_use: bool = False) -> bytes:
        encoder = self._encoder
        module = self._module
        code = encoder.section()
        # Declarations come before definitions.
        for has_body in (False, True):
            for function in module.functions:
                if not function.erased and bool(function.blocks) == has_body:
                    self._code.write(function)
        self._write_all([item for item in module.trailing if not _names_erased(item)])
        entry_points = encoder.section()
        self._write_entry_points()
        modes = encoder.section()
        self._write_all(module.modes)
        sources = [encoder.pack_source(source) for source in module.sources]
        copied: dict[int, list[int]] = {}
        for section in range(Section.GLOBALS):
            copied[section] = encoder.section()
            self._write_all(module.copied.get(section, []))
        others = encoder.section()
        self._write_all([item for item in module.globals if is_remark(item) and not _names_erased(item)])
        metadata = encoder.section()
        self._metadata.write()
        declarations = encoder.section()
        self.declarations.write(by_use)
        strings = [encoder.pack_source(item) for item in module.strings if item.pinned or encoder.is_met(item)]
        processes = encoder.section()
        self._write_all(module.processes)

        front = encoder.section()
        front.extend([MAGIC, module.version, module.generator, 0, 0])
        self._write_preamble(copied)
        for part in (entry_points, copied[Section.ENTRY_POINTS], modes, copied[Section.MODES]):
            front.extend(part)
        front[3] = module.bound
        annotations = copied[Section.NAMES] + processes + encoder.annotations + copied[Section.ANNOTATIONS]
        back = [to_bytes(part) for part in (annotations, declarations, metadata, others, code)]
        return b"".join([to_bytes(front), *strings, *sources, to_bytes(copied[Section.SOURCES]), *encoder.names, *back])

    def _write_all(self, instructions: list[Instruction]) -> None:
        for instruction in instructions:
            self._encoder.put_instruction(instruction)

    def _write_preamble(self, copied: dict[int, list[int]]) -> None:
        encoder = self._encoder
        module = self._module
        encoder.words.extend(copied[Section.START])
        for capability in module.capabilities:
            encoder.put(Op.CAPABILITY, [capability])
        encoder.words.extend(copied[Section.CAPABILITIES])
        for extension in module.extensions:
            encoder.put(Op.EXTENSION, text_to_words(extension))
        encoder.words.extend(copied[Section.EXTENSIONS])
        for imported in module.imports:
            if imported.pinned or encoder.is_met(imported):
                name = self._metadata.set_name() if imported is module.debug.instruction_set else string_of(imported)
                encoder.put(Op.EXT_INST_IMPORT, [encoder.id_of(imported), *text_to_words(name)])
        encoder.put(Op.MEMORY_MODEL, [module.addressing_model, module.memory_model])
        encoder.words.extend(copied[Section.MEMORY_MODEL])

    def _write_entry_points(self) -> None:
        encoder = self._encoder
        for entry in self._module.entry_points:
            interface = [encoder.id_of(variable) for variable in entry.interface if not variable.erased]
            encoder.put(
                Op.ENTRY_POINT, [entry.model, encoder.id_of(entry.function), *text_to_words(entry.name), *interface]
            )


def _names_erased(item: Instruction) -> bool:
    """A non-semantic instruction goes with the thing that it describes."""
    for operand in item.operands:
        if current(operand).erased:
            item.erased = True
    return item.erased
