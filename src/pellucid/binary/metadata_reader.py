"""Reads the metadata of either debug instruction set, and repairs what would make it invalid."""

from __future__ import annotations

from pellucid.binary.decoder import Decoder
from pellucid.debuginfo.metadata import Metadata, parent_scope
from pellucid.debuginfo.opcodes import DEBUG_BASE, Debug, Operand, is_metadata
from pellucid.debuginfo.places import Places
from pellucid.debuginfo.repair import drop_unknown_parts, stand_in
from pellucid.debuginfo.versions import drop_working_directory
from pellucid.ir.debug import CallSite
from pellucid.ir.nodes import Function, Instruction
from pellucid.spirv import layout as layouts


class MetadataReader:
    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._module = decoder.module
        self.places = Places(decoder.module)
        self.sites: dict[Instruction, CallSite] = {}  # By their DebugInlinedAt.
        self._additions = Metadata(decoder.module)
        self._unique: dict[tuple[int, ...], Instruction] = {}
        self._locals: dict[tuple[int, ...], Instruction] = {}

    def read(self, number: int) -> None:
        decoder = self._decoder
        debug = self._module.debug
        operands_start = decoder.cursor
        decoder.cursor = decoder.start + 1
        node = decoder.read_result()
        decoder.cursor = operands_start
        layout = (layouts.OPENCL_DEBUG_INFO if debug.uses_literals else layouts.SHADER_DEBUG_INFO).find(number)
        if debug.uses_literals:
            decoder.take_or_copy(layout, node.operands)
        else:
            # Later versions of the set add operands, all of them ids.
            node.operands = self._read_ids(DEBUG_BASE + number)
            if layout is not None and len(node.operands) < layout.required:
                raise decoder.blame("has too few operands")
        node.opcode = DEBUG_BASE + number
        if not debug.uses_literals:
            self._repair(node)
        opcode = node.opcode
        node.tracks_uses = False
        if opcode == Debug.INFO_NONE:
            node.operands = []  # It is written before all other metadata, so it may need none.
        is_plumbing = opcode == Debug.INFO_NONE or opcode == Debug.OPERATION or opcode == Debug.EXPRESSION
        if is_plumbing or opcode == Debug.LOCAL_VARIABLE:
            first = self._unique.setdefault((opcode, *[operand.serial for operand in node.operands]), node)
            if first is not node:
                decoder.table[node.id] = node.replacement = first
                return
        node.pinned = not is_plumbing and opcode != Debug.INLINED_AT
        debug.metadata.append(node)
        self._index(node)

    def _read_ids(self, opcode: int) -> list[Instruction]:
        decoder = self._decoder
        if not decoder.has_zero():
            return decoder.operands(layouts.ALL_IDS)
        ids = [decoder.word_at(index) for index in range(decoder.cursor, decoder.end)]
        return [decoder.look_up(each) if each else stand_in(self._additions, opcode, at) for at, each in enumerate(ids)]

    def _repair(self, node: Instruction) -> None:
        drop_unknown_parts(node)
        if node.opcode == Debug.SOURCE or node.opcode == Debug.SOURCE_CONTINUED:
            self.places.note_text(node)
        elif node.opcode == Debug.ENTRY_POINT and self._module.debug.instruction_set is not None:
            drop_working_directory(self._module.debug.instruction_set, node)

    def _index(self, node: Instruction) -> None:
        debug = self._module.debug
        opcode = node.opcode
        if opcode == Debug.FUNCTION:
            debug.functions_of_scopes[node] = node
            if debug.uses_literals:
                function = node.operands[Operand.OPENCL_FUNCTION]
                if isinstance(function, Function):
                    function.debug_function = node
        elif (
            opcode == Debug.LEXICAL_BLOCK
            or opcode == Debug.LEXICAL_BLOCK_DISCRIMINATOR
            or opcode == Debug.TYPE_COMPOSITE
        ):
            parent = parent_scope(node)
            if parent is not None and parent in debug.functions_of_scopes:
                debug.functions_of_scopes[node] = debug.functions_of_scopes[parent]
        elif opcode == Debug.LOCAL_VARIABLE:
            self.first_local(node, node.operands[Operand.PARENT])
        elif opcode == Debug.GLOBAL_VARIABLE:
            debug.described_globals.setdefault(node.operands[Operand.GLOBAL_MEMORY], []).append(node)
            debug.has_variables = True
        elif opcode == Debug.INLINED_AT:
            operands = node.operands
            outer = self.sites.get(operands[2]) if len(operands) > 2 else None
            site = self.sites[node] = CallSite(operands[0].number, debug.scope_for(self.lexical(operands[1]), outer))
            if len(operands) == 2 or outer is not None:
                site.written = node

    def lexical(self, node: Instruction) -> Instruction:
        if not is_metadata(node.opcode):
            raise self._decoder.blame(f"needs a lexical scope declared before it, where it has %{node.id}")
        return node

    def first_local(self, local: Instruction, lexical: Instruction) -> Instruction:
        """The first DebugLocalVariable of this scope with the same name, type and place."""
        identity = (lexical.serial, *[operand.serial for operand in local.operands[: Operand.PARENT]])
        return self._locals.setdefault(identity, local)

    def finish(self) -> None:
        self._check_scopes()
        self.places.fit_metadata()

    def _check_scopes(self) -> None:
        """Every cycle of parents has a node that comes before its parent."""
        decoder = self._decoder
        reached_from: dict[Instruction, Instruction] = {}
        for node in self._module.debug.metadata:
            parent = parent_scope(node)
            if parent is not None and decoder.start_of(parent) >= decoder.start_of(node):
                while parent is not None and parent not in reached_from:
                    reached_from[parent] = node
                    parent = parent_scope(parent)
                if parent is not None and reached_from[parent] is node:
                    decoder.start = decoder.start_of(parent)
                    raise decoder.blame(f"%{parent.id} is a scope that lies inside itself")
