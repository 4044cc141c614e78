"""The editor, through which every change to a function goes. This half changes blocks and edges."""

from __future__ import annotations

from pellucid.ir.debug import Record, append_record, pass_records, prepend_record, records_before
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction, Type, add_use, drop_use, link_before
from pellucid.ir.pointers import root_of
from pellucid.ir.value_editor import ValueEditor
from pellucid.spirv.opcodes import Op


class Editor(ValueEditor):
    def _touch(self, block: Block) -> None:
        block.function.flow_is_current = False
        self.changes += 1

    def add_function(self, signature: Type) -> Function:
        """A new function with one block, which holds only OpUnreachable."""
        function = Function(signature)
        function.serial = self.module.new_serial()
        function.parameters = [self.module.make(Op.FUNCTION_PARAMETER, member, []) for member in signature.members]
        self.module.functions.append(function)
        self.add_block(function)
        return function

    def add_block(self, function: Function) -> Block:
        """A new block that holds only OpUnreachable. The writer decides where it goes."""
        block = Block(function)
        function.blocks.append(block)
        self._place(block, None, Op.UNREACHABLE, NO_TYPE, [])
        self._touch(block)
        return block

    def terminate(self, block: Block, opcode: int, operands: list[Instruction], successors: list[Block]) -> None:
        """Changes how a block ends. Phis lose the entries of edges that go, and are undefined on new ones."""
        self.rewrite(block.terminator, opcode, operands)
        old = block.successors
        block.successors = successors
        before = set(old)
        after = set(successors)
        for successor in old:
            if successor not in after:
                after.add(successor)
                self._drop_edge(block, successor)
        for successor in successors:
            if successor not in before:
                before.add(successor)
                self._add_edge(block, successor)
        self._touch(block)

    def jump(self, block: Block, target: Block) -> None:
        """Ends a block with a plain branch, so that it is no selection header any more."""
        if block.continue_target is None:
            self.clear_merge(block)
        self.terminate(block, Op.BRANCH, [], [target])

    def redirect(self, block: Block, old: Block, new: Block) -> None:
        """Makes the edges from `block` to `old` go to `new`."""
        is_new_edge = True
        successors = block.successors
        for index in range(len(successors)):
            if successors[index] is new:
                is_new_edge = False
            elif successors[index] is old:
                successors[index] = new
        self._drop_edge(block, old)
        if is_new_edge:
            self._add_edge(block, new)
        self._touch(block)

    def _add_edge(self, source: Block, target: Block) -> None:
        target.predecessors.append(source)
        phi = target.first
        while phi is not None and phi.opcode == Op.PHI:
            phi.operands.append(self.module.undefined(phi.type))
            phi = phi.next

    def _drop_edge(self, source: Block, target: Block) -> None:
        index = target.predecessor_index(source)
        if index < 0:
            return
        # The last entry takes the place of the one that goes, so that nothing shifts.
        target.predecessors[index] = target.predecessors[-1]
        target.predecessors.pop()
        phi = target.first
        while phi is not None and phi.opcode == Op.PHI:
            drop_use(phi.operands[index])
            phi.operands[index] = phi.operands[-1]
            phi.operands.pop()
            phi = phi.next

    def incoming(self, block: Block, predecessor: Block) -> list[Instruction]:
        """What each phi of `block` yields when control comes from `predecessor`."""
        phis = block.phis()
        index = block.predecessor_index(predecessor) if phis else 0
        return [phi.operands[index] for phi in phis]

    def set_incoming(self, block: Block, predecessor: Block, values: list[Instruction]) -> None:
        if values:
            index = block.predecessor_index(predecessor)
            for position, phi in enumerate(block.phis()):
                self.set_operand(phi, index, values[position])

    def set_merge(
        self,
        header: Block,
        merge: Block,
        continue_target: Block | None = None,
        control: list[Instruction] | None = None,
    ) -> None:
        """Makes `header` a selection header, or a loop header if there is a continue target."""
        self.clear_merge(header)
        header.merge = merge
        header.continue_target = continue_target
        header.control = control or [self.module.literal(0)]
        merge.merge_of = header
        if continue_target is not None and continue_target is not header:
            continue_target.continue_of = header
        self._touch(header)

    def clear_merge(self, header: Block) -> None:
        merge = header.merge
        if merge is None:
            return
        if merge.merge_of is header:
            merge.merge_of = None
        target = header.continue_target
        if target is not None and target.continue_of is header:
            target.continue_of = None
        header.merge = header.continue_target = None
        self._touch(header)

    def _hand_over_edges(self, source: Block, heir: Block) -> None:
        heir.successors = source.successors
        source.successors = []
        for successor in heir.successors:
            index = successor.predecessor_index(source)
            if index >= 0:
                successor.predecessors[index] = heir

    def _hand_over_merge(self, source: Block, heir: Block) -> None:
        merge = source.merge
        if merge is not None:
            target = source.continue_target
            self.clear_merge(source)
            self.set_merge(heir, merge, target, source.control)

    def split_before(self, instruction: Instruction) -> Block:
        """Moves `instruction` and all after it to a new block, which the old one branches to.

        A selection merge goes with the terminator. A loop header stays the header.
        """
        block = instruction.parent
        tail = Block(block.function)
        block.function.blocks.append(tail)
        tail.first = instruction
        tail.last = block.last
        previous = instruction.previous
        block.last = previous
        if previous is None:
            block.first = None
        else:
            previous.next = None
        instruction.previous = None
        moved: Instruction | None = instruction
        while moved is not None:
            moved.block = tail
            moved = moved.next
        self._hand_over_edges(block, tail)
        if block.continue_target is None:
            self._hand_over_merge(block, tail)
        elif block.continue_target is block and block.merge is not None:
            self.set_merge(block, block.merge, tail, block.control)
        self._place(block, None, Op.BRANCH, NO_TYPE, [])
        block.successors = [tail]
        tail.predecessors.append(block)
        self._touch(block)
        return tail

    def split_at_call(self, call: Instruction, body: Block) -> Block:
        """Ends the block with a branch to `body`, in the call's place. Returns the rest, which nothing leads to yet."""
        head = call.parent
        tail = self.split_before(call)
        pass_records(call, head.terminator)
        self.copy_location(call, head.terminator)
        self.redirect(head, tail, body)
        return tail

    def join(self, block: Block) -> None:
        """Appends the only successor of `block` to it. That block has no other predecessor.

        `block` takes over its roles as header, merge block and continue target.
        """
        tail = block.successors[0]
        for phi in tail.phis():
            self.replace(phi, phi.operands[0])
        branch = block.terminator
        moved = tail.first
        assert moved is not None
        pass_records(branch, moved)
        self.discard(branch)
        while moved is not None:
            following = moved.next
            link_before(block, None, moved)
            moved = following
        tail.first = tail.last = None
        tail.erased = True
        self._hand_over_edges(tail, block)
        self._hand_over_merge(tail, block)
        self._hand_over_roles(tail, block)
        self._touch(block)

    def _hand_over_roles(self, old: Block, heir: Block) -> None:
        header = old.merge_of
        if header is not None:
            self.set_merge(header, heir, header.continue_target, header.control)
        header = old.continue_of
        if header is not None and header.merge is not None:
            self.set_merge(header, header.merge, heir, header.control)

    def gather(self, target: Block, sources: list[Block]) -> Block:
        """Routes the edges from `sources` to `target` through one new block, with phis where they differ."""
        middle = self.add_block(target.function)
        rows: list[list[Instruction]] = []
        for source in reversed(sources):
            rows.append(self.incoming(target, source))
            self.redirect(source, target, middle)
        values: list[Instruction] = []
        for position, phi in enumerate(target.phis()):
            column = [row[position] for row in rows]
            if not column:
                values.append(self.module.undefined(phi.type))
            elif all(value is column[0] for value in column):
                values.append(column[0])
            else:
                merged = self.add_phi(middle, phi.type, column)
                merged.annotations = phi.annotations
                values.append(merged)
        self.jump(middle, target)
        self.set_incoming(target, middle, values)
        return middle

    def bypass(self, block: Block) -> None:
        """Makes the predecessors of a block that holds only a branch go straight on, and removes it.

        It may hold phis that only its successor's phis use. If the successor has phis, none of those
        predecessors may be one of the successor already. A merge block stays, as OpUnreachable.
        """
        target = block.successors[0]
        values = self.incoming(target, block)
        if len(target.predecessors) == 1:
            pass_records(block.terminator, target.body_start)
        elif block.first is block.last and all(len(source.successors) == 1 for source in block.predecessors):
            records = records_before(block.terminator)
            for source in block.predecessors:
                for record in records:
                    append_record(source.terminator, record.copy())
                if records:
                    self.forget_line(source.terminator)  # A stop there would show what is assigned after it.
        else:
            self.forget_assignments([block], target.body_start)
        for source in reversed(list(block.predecessors)):
            at = block.predecessor_index(source)
            arriving = [value.operands[at] if value.block is block else value for value in values]
            self.redirect(source, block, target)
            self.set_incoming(target, source, arriving)
        if block.merge_of is None:
            self.remove_blocks([block])
        else:
            self.empty_block(block)

    def forget_assignments(self, blocks: list[Block], anchor: Instruction) -> None:
        """Whatever the source assigns in `blocks` becomes unavailable before `anchor`'s own records.

        Call this before removing or flattening blocks that can run.
        """
        if not self.module.debug.has_variables:
            return
        seen: set[object] = set()
        for block in blocks:
            instruction = block.first
            while instruction is not None:
                if instruction.opcode == Op.STORE or instruction.opcode == Op.COPY_MEMORY:
                    self.record_store(instruction, instruction.operands[0], None)
                if instruction.last_record is not None:
                    for record in records_before(instruction):
                        target: object = record.pointer if record.variable is None else record.variable
                        # A declaration says where a variable lives, which stays true.
                        if not record.is_memory and target not in seen:
                            prepend_record(anchor, Record(record.variable, record.pointer, record.path, None))
                            if not record.path:
                                seen.add(target)
                    instruction.last_record = None
                instruction = instruction.next

    def forget_order(self, blocks: list[Block], anchor: Instruction) -> None:
        """As `forget_assignments`, for blocks whose stores stay but run in another order.

        The memory that they write is cut off from its source variable, so that promoting it later shows nothing.
        """
        self.forget_assignments(blocks, anchor)
        written = [
            root_of(instruction.operands[0])
            for block in blocks
            for instruction in block.instructions()
            if instruction.opcode == Op.STORE or instruction.opcode == Op.COPY_MEMORY
        ]
        function = anchor.parent.function
        for root in written:
            if root.erased:
                continue
            if root.opcode == Op.FUNCTION_PARAMETER:
                twin = self.module.make(root.opcode, root.type, [])
                function.parameters = [twin if each is root else each for each in function.parameters]
                self.supersede(root, twin)
            elif root.opcode == Op.VARIABLE and root.block is not None:
                self.supersede(root, self._place(root.parent, root, root.opcode, root.type, list(root.operands)))
            else:
                self.module.debug.described_globals.pop(root, None)

    def forget_source(self, function: Function) -> None:
        """Drops the names, lines and variables of a function that now stands for several source functions."""
        described = function.debug_function
        if described is not None and function in described.operands:
            gone = self.module.make(Op.NOP, NO_TYPE, [])
            gone.erased = True
            described.operands = [gone if operand is function else operand for operand in described.operands]
        function.debug_function = None
        nodes: list[Instruction] = [function, *function.parameters]
        for block in function.blocks:
            nodes.append(block.label)
            nodes.extend(block.instructions())
        for node in nodes:
            node.name = node.line = node.scope = node.last_record = None

    def forget_copy_of_assignments(self, block: Block, anchor: Instruction) -> None:
        """For a block that some paths to `anchor` will now skip: it keeps its records, but they end there."""
        for instruction in block.instructions():
            for record in records_before(instruction):
                if not record.is_memory:
                    prepend_record(anchor, Record(record.variable, record.pointer, record.path, None))

    def sink_stores(self, stores: list[Instruction], merge: Block, value: Instruction) -> None:
        """Replaces the stores that end each predecessor of `merge` with one of `value` at its start."""
        pointer = stores[0].operands[0]
        for store in stores:
            following = store.parent.terminator
            # No stop may lie between the old place and the new, or it would show the memory without the store.
            if following.last_record is not None:
                root_of(pointer).misses_stores = True
            self.forget_line(following)
            self.discard(store)
        self.insert_at_start(merge, Op.STORE, NO_TYPE, [pointer, value])

    def remove_blocks(self, blocks: list[Block]) -> None:
        """Removes blocks that no other block branches to or names. Their values must have no other users."""
        for block in blocks:
            block.erased = True
        for block in blocks:
            for successor in block.successors:
                if not successor.erased:
                    self._drop_edge(block, successor)
            block.successors = []
            self.clear_merge(block)
            self._discard_contents(block)
            self._touch(block)

    def empty_block(self, block: Block) -> None:
        """Leaves only OpUnreachable in a block that cannot run."""
        self.clear_merge(block)
        self.terminate(block, Op.UNREACHABLE, [], [])
        self._discard_contents(block)
        block.erased = False
        self._place(block, None, Op.UNREACHABLE, NO_TYPE, [])

    def append_copy(self, block: Block, original: Instruction, operands: list[Instruction]) -> Instruction:
        """For cloning: a copy at the end of a block under construction. Its uses are not counted yet."""
        copy = self.module.make(original.opcode, original.type, operands)
        copy.annotations = original.annotations
        copy.name = original.name
        copy.line = original.line
        copy.misses_stores = original.misses_stores
        link_before(block, None, copy)
        return copy

    def connect_copy(self, source: Block, target: Block, values: list[Instruction]) -> None:
        """For cloning: an edge from a new block to an old one, with these values for its phis."""
        target.predecessors.append(source)
        for position, phi in enumerate(target.phis()):
            phi.operands.append(values[position])
            add_use(values[position], phi)
        self._touch(source)

    def hoist_variables(self, block: Block) -> None:
        """Moves the variables at the start of an inlined entry block to the function's own."""
        entry = block.function.blocks[0]
        for variable in block.instructions():
            if variable.opcode != Op.VARIABLE and variable.opcode != Op.UNTYPED_VARIABLE_KHR:
                break
            self._unlink(block, variable)
            link_before(entry, entry.first, variable)
            variable.line = variable.scope = None

    def splice(self, block: Block, anchor: Instruction) -> None:
        """Moves all but the terminator of a block without edges in front of `anchor`, and removes the block."""
        first = block.first
        assert first is not None
        pass_records(anchor, first)
        for instruction in block.instructions():
            if instruction is block.last:
                pass_records(instruction, anchor)
                instruction.erased = True
                for operand in instruction.operands:
                    drop_use(operand)
            else:
                link_before(anchor.parent, anchor, instruction)
        block.first = block.last = None
        block.erased = True
        self._touch(block)

    def reorder_phis(self, block: Block, order: list[Instruction]) -> None:
        for phi in reversed(order):
            self._unlink(block, phi)
            link_before(block, block.first, phi)

    def swap_successors(self, block: Block) -> None:
        """For a conditional branch whose condition has been negated. The block order stays valid as it is."""
        block.successors.reverse()
        self.changes += 1
