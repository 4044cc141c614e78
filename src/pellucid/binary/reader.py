"""Bytes to a module. One sweep makes a node for each id, and a second hands each instruction to its reader."""

from __future__ import annotations

from pellucid.analysis.verifier import check_nesting, verify
from pellucid.binary.code_reader import CodeReader
from pellucid.binary.debug_reader import DebugReader
from pellucid.binary.declaration_reader import DeclarationReader
from pellucid.binary.decoder import Decoder
from pellucid.binary.node_maker import DEBUG_SET, GLSL_SET, NodeMaker
from pellucid.errors import InvalidModuleError
from pellucid.hints import Callable, Final
from pellucid.ir.debug import Line
from pellucid.ir.module import VERSION_1_6, Module
from pellucid.spirv import layout as layouts
from pellucid.spirv.layout import Layout
from pellucid.spirv.nesting import refuse_deep_nesting
from pellucid.spirv.opcodes import GLSL_BASE, Op
from pellucid.spirv.words import HEADER_WORDS, INVALID_ADVICE

_WASTEFUL_BOUND: Final = 1 << 20  # A larger one is lowered towards the ids in use, to leave room for new ones.


def read_module(data: bytes) -> Module:
    """Raises InvalidModuleError for malformed words, and takes on trust what they say."""
    return _read(data).module


def read_verified(data: bytes, mend: Callable[[Module], None] | None = None) -> Module:
    """Also refuses a module whose structure or types are broken, once `mend` has had its turn."""
    decoder = _read(data)
    if mend is not None:
        mend(decoder.module)
    check_nesting(decoder.module, "the input")
    verify(decoder.module, decoder.places)
    return decoder.module


def _read(data: bytes) -> Decoder:
    refuse_deep_nesting(data)
    reader = Reader(data)
    if reader.read().has_unknown_words and reader.declarations.dropped_constant:
        reader = Reader(data)
        reader.decoder.merges_constants = False
        reader.read()
    return reader.decoder


class Reader:
    def __init__(self, data: bytes) -> None:
        decoder = self.decoder = Decoder(data)
        declarations = self.declarations = DeclarationReader(decoder)
        self._code = CodeReader(decoder, declarations)
        self._debug = DebugReader(decoder)

    def read(self) -> Module:
        decoder = self.decoder
        module = decoder.module
        self._read_header()
        NodeMaker(decoder).make_nodes()
        start = HEADER_WORDS
        while start < decoder.length:
            opcode = decoder.move_to(start)
            start = decoder.end
            self._read_instruction(opcode)
        decoder.start = start
        if decoder.function is not None:
            raise decoder.fail("the module is cut short: it ends inside a function")
        if not self.declarations.has_memory_model:
            raise decoder.fail("the module is cut short or broken: it has no OpMemoryModel")
        module.has_unknown_words = decoder.met_unknown_words or decoder.met_continuation
        if module.bound > _WASTEFUL_BOUND and not module.has_unknown_words:
            module.bound = max(min(module.bound, len(decoder.table)), 1)
        for function in module.functions:
            function.frozen = function.frozen or decoder.met_continuation
        self._debug.metadata.finish()
        return module

    def _read_header(self) -> None:
        words = [self.decoder.word_at(index) for index in range(HEADER_WORDS)]
        module = self.decoder.module
        module.version = words[1]
        module.generator = words[2]
        module.bound = words[3]
        if module.version & 0xFFFF00FF != 0x10000 or module.version > VERSION_1_6:
            version = f"{words[1] >> 16 & 255}.{words[1] >> 8 & 255} (0x{words[1]:08x})"
            raise InvalidModuleError(f"the version is {version}; 1.0 to 1.6 exist", "at word 1", INVALID_ADVICE)

    def _read_instruction(self, opcode: int) -> None:
        decoder = self.decoder
        function = decoder.function
        block = decoder.block
        if opcode == Op.EXT_INST or opcode == Op.EXT_INST_WITH_FORWARD_REFS_KHR:
            self._read_extended()
        elif opcode == Op.LINE:
            self._read_line()
        elif opcode == Op.NO_LINE:
            if decoder.line is not None and decoder.line.is_core:
                decoder.line = None
        elif block is not None:
            self._code.read_in_block(opcode, block)
        elif function is not None:
            self._code.read_between_blocks(opcode, function)
            if opcode == Op.FUNCTION_END:
                self._debug.finish_function(function)
        elif opcode == Op.FUNCTION:
            self._code.open_function()
        else:
            self.declarations.read(opcode)

    def _read_line(self) -> None:
        decoder = self.decoder
        file = decoder.value()
        if file.opcode != Op.STRING:
            raise decoder.blame(f"needs an OpString where it has %{file.id}")
        number = decoder.word()
        column = decoder.word()
        decoder.line = Line(file, number, number, column, column)

    def _read_extended(self) -> None:
        decoder = self.decoder
        decoder.cursor += 2
        imported = decoder.value()
        number = decoder.word()
        if imported.opcode != Op.EXT_INST_IMPORT:
            raise decoder.blame(f"needs an instruction set where it has %{imported.id}")
        if imported.number == DEBUG_SET:
            self._debug.read(number)
            return
        decoder.cursor = decoder.start + 1
        instruction = decoder.read_result()
        decoder.cursor += 2
        layout = layouts.GLSL.find(number) if imported.number == GLSL_SET else None
        if layout is not None and decoder.block is not None:
            instruction.opcode = GLSL_BASE + number
            instruction.operands = decoder.operands(layout)
        else:
            instruction.operands = [imported, decoder.module.literal(number)]
            decoder.take_or_copy(_extended_layout(imported.operands[0].name or "", number), instruction.operands)
            decoder.finish()
        if decoder.block is not None:
            self._code.append(decoder.block, instruction)
        elif decoder.function is None or not decoder.function.blocks:
            self.declarations.place_global(instruction)
        else:
            raise decoder.blame("stands between two blocks")


def _extended_layout(set_name: str, number: int) -> Layout | None:
    if set_name.startswith(("NonSemantic.", "SPV_AMD_", "TOSA.", "Arm.")):
        return layouts.ALL_IDS
    if set_name == "OpenCL.std":
        return layouts.OPENCL.find(number)
    if set_name == "OpenCL.DebugInfo.100":
        return layouts.OPENCL_DEBUG_INFO.find(number)
    return layouts.DEBUG_INFO.find(number) if set_name == "DebugInfo" else None
