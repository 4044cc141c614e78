"""A module to words. `debuginfo.writer` extends this with the debug instruction sets."""

from __future__ import annotations

from pellucid.ir.debug import current
from pellucid.ir.encoder import Encoder
from pellucid.ir.nodes import Block, Function, Instruction, Type
from pellucid.ir.sections import Section
from pellucid.spirv.opcodes import Op
from pellucid.spirv.words import MAGIC, text_to_words


class Writer(Encoder):
    """Writes the functions first, since they decide which globals are needed. Blocks go in the order listed."""

    def open_function(self, function: Function) -> None:
        raise NotImplementedError

    def open_block(self, block: Block) -> None:
        """Called after the block's phis and variables."""
        raise NotImplementedError

    def introduce(self, instruction: Instruction) -> bool:
        """Writes what precedes an instruction. Returns whether the instruction itself is written."""
        raise NotImplementedError

    def write_metadata(self) -> None:
        raise NotImplementedError

    def is_metadata(self, node: Instruction) -> bool:
        raise NotImplementedError

    def write(self) -> list[int]:
        module = self.module
        code = self._section()
        # Declarations come before definitions.
        for has_body in (False, True):
            for function in module.functions:
                if not function.erased and bool(function.blocks) == has_body:
                    self._write_function(function)
        self._write_all([item for item in module.trailing if not _names_erased(item)])
        entry_points = self._section()
        self._write_entry_points()
        sources = self._section()
        self._write_all(module.sources)
        copied: dict[int, list[int]] = {}
        for section in range(Section.GLOBALS):
            copied[section] = self._section()
            self._write_all(module.copied.get(section, []))
        others = self._section()
        self._write_all([item for item in module.globals if _is_remark(item) and not _names_erased(item)])
        metadata = self._section()
        self.write_metadata()
        declarations = self._section()
        self._write_globals()
        strings = self._section()
        self._write_all([item for item in module.strings if item.pinned or item.written_by == self.stamp])

        self._section()
        self.words.extend([MAGIC, module.version, module.generator, 0, 0])
        self._write_preamble(copied)
        words = self.words
        for part in (entry_points, copied[Section.ENTRY_POINTS], copied[Section.MODES], strings, sources):
            words.extend(part)
        words.extend(copied[Section.SOURCES] + self.names + copied[Section.NAMES])
        self._write_all(module.processes)
        for part in (self.annotations, copied[Section.ANNOTATIONS], declarations, metadata, others, code):
            words.extend(part)
        words[3] = module.bound
        return words

    def _section(self) -> list[int]:
        self.words = []
        return self.words

    def _write_all(self, instructions: list[Instruction]) -> None:
        for instruction in instructions:
            self.put_instruction(instruction)

    def _write_preamble(self, copied: dict[int, list[int]]) -> None:
        module = self.module
        self.words.extend(copied[Section.START])
        for capability in module.capabilities:
            self.put(Op.CAPABILITY, [capability])
        self.words.extend(copied[Section.CAPABILITIES])
        for extension in module.extensions:
            self.put(Op.EXTENSION, text_to_words(extension))
        self.words.extend(copied[Section.EXTENSIONS])
        for imported in module.imports:
            if imported.pinned or imported.written_by == self.stamp:
                self.put(Op.EXT_INST_IMPORT, [self.id_of(imported), *text_to_words(imported.operands[0].name or "")])
        self.put(Op.MEMORY_MODEL, [module.addressing_model, module.memory_model])
        self.words.extend(copied[Section.MEMORY_MODEL])

    def _write_entry_points(self) -> None:
        for entry in self.module.entry_points:
            interface = [self.id_of(variable) for variable in entry.interface if not variable.erased]
            self.put(Op.ENTRY_POINT, [entry.model, self.id_of(entry.function), *text_to_words(entry.name), *interface])
        self._write_all(self.module.modes)

    def _write_globals(self) -> None:
        listed = [item for item in self.module.globals if not item.erased and not _is_remark(item)]
        for item in listed:
            if item.pinned or item.opcode == Op.VARIABLE:
                self.id_of(item)
        done = 0
        while done < len(self.referenced):
            for needed in _needs(self.referenced[done]):
                self.id_of(needed)
            done += 1
        written = self.module.new_mark()
        for item in listed:
            if item.written_by == self.stamp and item.mark != written:
                self._write_with_needs(item, written)
        self.set_core_line(None)

    def _write_with_needs(self, root: Instruction, written: int) -> None:
        """Passes add and change globals in any order, so each is written after those it needs."""
        stack = [root]
        while stack:
            item = stack[-1]
            if item.mark != written and item.mark != -written:
                item.mark = -written
                for needed in reversed(_needs(item)):
                    if needed.mark == written or not self._is_declaration(needed):
                        continue
                    if isinstance(needed, Type) and needed.declared_forward and isinstance(item, Type):
                        if needed.position != -written:
                            needed.position = -written
                            self.put(Op.TYPE_FORWARD_POINTER, [self.id_of(needed), needed.storage])
                    elif needed.mark != -written:
                        stack.append(needed)
                continue
            stack.pop()
            if item.mark != written:
                item.mark = written
                self.set_core_line(item.line)
                self.put_instruction(item)
                if isinstance(item, Type) and item.member_names:
                    self.describe_members(item)

    def _is_declaration(self, node: Instruction) -> bool:
        opcode = node.opcode
        is_elsewhere = opcode == Op.FUNCTION or opcode == Op.STRING or opcode == Op.EXT_INST_IMPORT
        return not is_elsewhere and node.block is None and not self.is_metadata(node) and not _is_remark(node)

    def _write_function(self, function: Function) -> None:
        self.set_core_line(function.line)
        header = [self.id_of(function.type), self.id_of(function), function.control, self.id_of(function.signature)]
        self.put(Op.FUNCTION, header)
        self.describe(function)
        for parameter in function.parameters:
            self.set_core_line(parameter.line)
            self.put_instruction(parameter)
        self.open_function(function)
        for block in function.blocks:
            self._write_block(block)
        self.set_core_line(None)
        self.put(Op.FUNCTION_END, [])
        self.line = None

    def _write_block(self, block: Block) -> None:
        self.words.append(2 << 16 | Op.LABEL)
        self.words.append(self.id_of(block.label))
        if block.label.name is not None or block.label.annotations is not None:
            self.describe(block.label)
        body = block.body_start
        edges: list[int] = []
        instruction = block.first
        while instruction is not None and instruction is not body:
            self.set_core_line(instruction.line)
            if instruction.opcode == Op.PHI:
                edges = edges or _edges_in_file_order(block)
                self._write_phi(instruction, block, edges)
            else:
                self.put_instruction(instruction)
            instruction = instruction.next
        self.open_block(block)
        while instruction is not None:
            if Op.ACCESS_CHAIN <= instruction.opcode <= Op.PTR_ACCESS_CHAIN:
                self._respell_negative_indices(instruction)
            if self.introduce(instruction):
                if instruction.next is None and block.successors:
                    self._write_branch(instruction, block)
                else:
                    self.put_instruction(instruction)
            instruction = instruction.next
        self.line = None

    def _respell_negative_indices(self, chain: Instruction) -> None:
        """Many passes can fold an index to -1 on a path that never runs, and a negative constant is invalid there."""
        for at in range(2 if chain.opcode == Op.PTR_ACCESS_CHAIN else 1, len(chain.operands)):
            index = chain.operands[at]
            if index.opcode == Op.CONSTANT and index.type.signed and index.signed_number < 0:
                chain.operands[at] = self.module.scalar(self.module.integer_type(index.type.width, False), index.number)

    def _write_phi(self, phi: Instruction, block: Block, edges: list[int]) -> None:
        words = self.words
        start = self.begin()
        words.append(self.id_of(phi.type))
        words.append(self.id_of(phi))
        for index in edges:
            words.append(self.id_of(phi.operands[index]))
            words.append(self.id_of(block.predecessors[index].label))
        self.end(start, Op.PHI)
        if phi.name is not None or phi.annotations is not None:
            self.describe(phi)

    def _write_branch(self, branch: Instruction, block: Block) -> None:
        words = self.words
        if block.merge is not None:
            start = self.begin()
            words.append(self.id_of(block.merge.label))
            if block.continue_target is not None:
                words.append(self.id_of(block.continue_target.label))
            self.put_operands(block.control)
            self.end(start, Op.SELECTION_MERGE if block.continue_target is None else Op.LOOP_MERGE)
        start = self.begin()
        if branch.opcode != Op.BRANCH:
            words.append(self.id_of(branch.operands[0]))
        for index in range(len(block.successors)):
            if index and branch.opcode == Op.SWITCH:
                self.put_number(branch.operands[index].number, branch.operands[0].type)
            words.append(self.id_of(block.successors[index].label))
        if branch.opcode == Op.BRANCH_CONDITIONAL and len(branch.operands) > 1:
            self.put_operands(branch.operands[1:])
        self.end(start, branch.opcode)


def _edges_in_file_order(block: Block) -> list[int]:
    """The reader lists predecessors this way, so a module that is written again comes out the same."""
    sources = block.predecessors
    if len(sources) == 2:
        return [0, 1] if sources[0].index < sources[1].index else [1, 0]
    return [edge for _, edge in sorted([(source.index, edge) for edge, source in enumerate(sources)])]


def _needs(node: Instruction) -> list[Instruction]:
    """The ids that the definition of a module-level node refers to."""
    if node.opcode > 0xFFFF:
        return []
    found = [current(operand) for operand in node.operands if operand.opcode <= 0xFFFF]
    if node.type is not node and node.type.opcode <= 0xFFFF:
        found.append(node.type)
    if node.annotations is not None:
        for annotation in node.annotations:
            found.extend([current(operand) for operand in annotation.operands if operand.opcode <= 0xFFFF])
    return found


def _is_remark(item: Instruction) -> bool:
    """Whether this is a global extended instruction without a value. Nothing semantic needs one."""
    is_extended = item.opcode == Op.EXT_INST or item.opcode == Op.EXT_INST_WITH_FORWARD_REFS_KHR
    return is_extended and item.type.opcode == Op.TYPE_VOID


def _names_erased(item: Instruction) -> bool:
    """A non-semantic instruction goes with the thing that it describes."""
    for operand in item.operands:
        if current(operand).erased:
            item.erased = True
    return item.erased
