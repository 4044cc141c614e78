"""Moves a module from the GLSL450 memory model to Vulkan's."""

from __future__ import annotations

from pellucid.analysis.calls import CallOrder
from pellucid.analysis.flow import instructions_of
from pellucid.analysis.qualifiers import COHERENT, VOLATILE
from pellucid.editing.contents import remove_decorations
from pellucid.editing.editor import Editor
from pellucid.editing.globals import declare, require_capability, require_extension
from pellucid.errors import UnsupportedError
from pellucid.hints import Final
from pellucid.ir.module import VERSION_1_3, VERSION_1_4, VERSION_1_5
from pellucid.ir.nodes import NO_TYPE, Instruction
from pellucid.spirv.enums import (
    AddressingModel,
    Capability,
    Decoration,
    ExecutionModel,
    ExecutionScope,
    ImageOperands,
    MemoryAccess,
    MemoryModel,
    MemorySemantics,
    StorageClass,
)
from pellucid.spirv.layout import instruction_class
from pellucid.spirv.opcodes import Glsl, Op

_VISIBLE: Final = MemoryAccess.MAKE_POINTER_VISIBLE
_AVAILABLE: Final = MemoryAccess.MAKE_POINTER_AVAILABLE
# Where the memory operands start, and what a coherent access has to do.
_ACCESSES: Final = {
    Op.LOAD: (1, _VISIBLE), Op.STORE: (2, _AVAILABLE),
    Op.COOPERATIVE_MATRIX_LOAD_KHR: (3, _VISIBLE), Op.COOPERATIVE_MATRIX_STORE_KHR: (4, _AVAILABLE),
    Op.COOPERATIVE_MATRIX_LOAD_NV: (3, _VISIBLE), Op.COOPERATIVE_MATRIX_STORE_NV: (4, _AVAILABLE),
    Op.COOPERATIVE_VECTOR_LOAD_NV: (2, _VISIBLE), Op.COOPERATIVE_VECTOR_STORE_NV: (3, _AVAILABLE),
}  # fmt: skip
_TEXEL_ACCESSES: Final = {
    Op.IMAGE_READ: (2, ImageOperands.MAKE_TEXEL_VISIBLE),
    Op.IMAGE_SPARSE_READ: (2, ImageOperands.MAKE_TEXEL_VISIBLE),
    Op.IMAGE_WRITE: (3, ImageOperands.MAKE_TEXEL_AVAILABLE),
}
_SHARED_STORAGE: Final = {
    StorageClass.UNIFORM, StorageClass.WORKGROUP, StorageClass.CROSS_WORKGROUP, StorageClass.GENERIC,
    StorageClass.IMAGE, StorageClass.STORAGE_BUFFER, StorageClass.PHYSICAL_STORAGE_BUFFER,
}  # fmt: skip
_ORDERS: Final = (
    MemorySemantics.ACQUIRE
    | MemorySemantics.RELEASE
    | MemorySemantics.ACQUIRE_RELEASE
    | MemorySemantics.SEQUENTIALLY_CONSISTENT
)


def upgrade_memory_model(editor: Editor) -> None:
    """Says on each access, atomic and barrier what Coherent and Volatile said, and removes those decorations.

    Requires: the Logical GLSL450 model. Any other module stays as it is.
    Debug info: unchanged.
    """
    module = editor.module
    if module.memory_model != MemoryModel.GLSL450 or module.addressing_model != AddressingModel.LOGICAL:
        editor.remark(None, "kept the memory model, which is not Logical GLSL450", missed=True)
        return
    if any(function.frozen for function in module.functions):
        raise UnsupportedError("--upgrade-memory-model has to change every function, and one must stay as it is")
    upgrader = _Upgrader(editor)
    patch_entries = [entry for entry in module.entry_points if entry.model == ExecutionModel.TESSELLATION_CONTROL]
    shares_outputs = set(CallOrder(module, [entry.function for entry in patch_entries]).bottom_up)
    for function in module.bodies():
        for instruction in instructions_of(function):
            if instruction.opcode == Op.CONTROL_BARRIER and function in shares_outputs:
                upgrader.order_outputs(instruction)
            upgrader.upgrade(instruction)
    remove_decorations(editor, [Decoration.COHERENT, Decoration.VOLATILE])
    module.memory_model = MemoryModel.VULKAN
    require_capability(editor, Capability.VULKAN_MEMORY_MODEL)
    if module.version < VERSION_1_5:
        module.version = max(module.version, VERSION_1_3)  # The extension needs it.
        require_extension(editor, "SPV_KHR_vulkan_memory_model")
    editor.module_changed()


class _Upgrader:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._module = editor.module
        self._coherence = editor.memory.qualifiers

    def upgrade(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        operands = instruction.operands
        if opcode in _ACCESSES:
            start, action = _ACCESSES[opcode]
            if len(operands) >= start:
                access = self._qualified(operands[start:], operands[0], action)
                self._editor.rewrite(instruction, opcode, operands[:start] + access)
        elif opcode in _TEXEL_ACCESSES:
            self._upgrade_texel_access(instruction)
        elif opcode == Op.COPY_MEMORY or opcode == Op.COPY_MEMORY_SIZED:
            self._upgrade_copy(instruction)
        elif opcode == Glsl.MODF or opcode == Glsl.FREXP:
            self._expose_store(instruction)
        elif opcode == Op.CONTROL_BARRIER or opcode == Op.MEMORY_BARRIER or opcode == Op.MEMORY_NAMED_BARRIER:
            self._upgrade_scope(instruction, len(operands) - 2)
            self._upgrade_semantics(instruction, len(operands) - 1, MemorySemantics.ACQUIRE_RELEASE, 0)
        elif instruction_class(opcode) == "Atomic":
            self._upgrade_atomic(instruction)

    def _is_coherent(self, pointer: Instruction) -> bool:
        storage = pointer.type.storage
        is_decorated = bool(self._coherence.of(pointer) & COHERENT)
        return storage == StorageClass.WORKGROUP or (is_decorated and storage in _SHARED_STORAGE)

    def _qualified(self, access: list[Instruction], pointer: Instruction, action: int) -> list[Instruction]:
        """The memory operands `access`, with what the memory behind `pointer` calls for."""
        mask = access[0].number if access else 0
        parameters = access[1:]
        storage = pointer.type.storage
        # The qualifiers of an image are about its texels, not about its handle.
        if self._coherence.of(pointer) & VOLATILE and storage != StorageClass.UNIFORM_CONSTANT:
            mask |= MemoryAccess.VOLATILE
        if action and self._is_coherent(pointer):
            scope = ExecutionScope.WORKGROUP if storage == StorageClass.WORKGROUP else ExecutionScope.QUEUE_FAMILY
            earlier = int(bool(mask & MemoryAccess.ALIGNED)) + int(bool(mask & _AVAILABLE))
            parameters.insert(earlier, self._module.unsigned(scope))
            mask |= action | MemoryAccess.NON_PRIVATE_POINTER
        return [self._module.literal(mask), *parameters] if mask else access

    def _upgrade_copy(self, copy: Instruction) -> None:
        editor = self._editor
        target, source = copy.operands[:2]
        start = 2 if copy.opcode == Op.COPY_MEMORY else 3
        both = copy.operands[start:]
        length = 2 if both and both[0].number & MemoryAccess.ALIGNED else 1
        writing = self._qualified(both[:length], target, _AVAILABLE)
        reading = self._qualified(both[length:] or both, source, _VISIBLE)
        is_shared = target.type.storage in _SHARED_STORAGE and source.type.storage in _SHARED_STORAGE
        if not is_shared and (self._is_coherent(target) or self._is_coherent(source)):
            # NonPrivatePointer on a copy is valid only if both of its pointers allow it.
            if copy.opcode != Op.COPY_MEMORY:
                raise UnsupportedError("--upgrade-memory-model cannot make an OpCopyMemorySized coherent on one side")
            typed = source if source.type.opcode == Op.TYPE_POINTER else target
            value = editor.insert(copy, Op.LOAD, typed.type.element, [source, *reading])
            editor.rewrite(copy, Op.STORE, [target, value, *writing])
        elif self._module.version < VERSION_1_4:
            editor.rewrite(copy, copy.opcode, copy.operands[:start] + self._qualified(writing, source, _VISIBLE))
        elif writing or reading:
            plain = [self._module.literal(MemoryAccess.NONE)]
            editor.rewrite(copy, copy.opcode, copy.operands[:start] + (writing or plain) + (reading or plain))

    def _expose_store(self, split: Instruction) -> None:
        """Modf and Frexp store through a pointer, and have no place for memory operands."""
        editor = self._editor
        module = self._module
        value, pointer = split.operands
        access = self._qualified([], pointer, _AVAILABLE)
        if access:
            pair_type = module.new_type(Op.TYPE_STRUCT, [split.type, pointer.type.element])
            opcode = Glsl.MODF_STRUCT if split.opcode == Glsl.MODF else Glsl.FREXP_STRUCT
            pair = editor.insert(split, opcode, pair_type, [value])
            second = editor.insert(split, Op.COMPOSITE_EXTRACT, pointer.type.element, [pair, module.literal(1)])
            editor.insert(split, Op.STORE, NO_TYPE, [pointer, second, *access])
            editor.rewrite(split, Op.COMPOSITE_EXTRACT, [pair, module.literal(0)])

    def _upgrade_texel_access(self, access: Instruction) -> None:
        qualifiers = self._coherence.of(access.operands[0])
        if not qualifiers:
            return
        start, action = _TEXEL_ACCESSES[access.opcode]
        mask = access.operands[start].number if len(access.operands) > start else 0
        parameters = access.operands[start + 1 :]
        if qualifiers & VOLATILE:
            mask |= ImageOperands.VOLATILE_TEXEL
        if qualifiers & COHERENT:
            mask |= action | ImageOperands.NON_PRIVATE_TEXEL
            parameters.append(self._module.unsigned(ExecutionScope.QUEUE_FAMILY))
        self._editor.rewrite(access, access.opcode, [*access.operands[:start], self._module.literal(mask), *parameters])

    def _upgrade_atomic(self, atomic: Instruction) -> None:
        opcode = atomic.opcode
        added = MemorySemantics.VOLATILE if self._coherence.of(atomic.operands[0]) & VOLATILE else 0
        order = MemorySemantics.ACQUIRE_RELEASE
        if opcode == Op.ATOMIC_LOAD:
            order = MemorySemantics.ACQUIRE
        elif opcode == Op.ATOMIC_STORE or opcode == Op.ATOMIC_FLAG_CLEAR:
            order = MemorySemantics.RELEASE
        self._upgrade_scope(atomic, 1)
        self._upgrade_semantics(atomic, 2, order, added)
        if opcode == Op.ATOMIC_COMPARE_EXCHANGE or opcode == Op.ATOMIC_COMPARE_EXCHANGE_WEAK:
            self._upgrade_semantics(atomic, 3, MemorySemantics.ACQUIRE, added)

    def _upgrade_scope(self, instruction: Instruction, index: int) -> None:
        """What the old model calls Device, the new one calls QueueFamily."""
        scope = instruction.operands[index]
        if not scope.is_number:
            require_capability(self._editor, Capability.VULKAN_MEMORY_MODEL_DEVICE_SCOPE)
        elif scope.number == ExecutionScope.DEVICE:
            self._set_number(instruction, index, ExecutionScope.QUEUE_FAMILY)

    def _upgrade_semantics(self, instruction: Instruction, index: int, strongest_order: int, added: int) -> None:
        semantics = instruction.operands[index]
        if semantics.is_number:
            bits = semantics.number | added
            if bits & MemorySemantics.SEQUENTIALLY_CONSISTENT:  # The new model has no such order.
                bits = bits & ~_ORDERS | strongest_order
            self._set_number(instruction, index, bits)
        elif added:
            operands = [self._module.literal(Op.BITWISE_OR), semantics, self._module.scalar(semantics.type, added)]
            if semantics.block is None and semantics.opcode != Op.FUNCTION_PARAMETER:
                combined = declare(self._editor, self._module.make(Op.SPEC_CONSTANT_OP, semantics.type, operands))
            else:
                combined = self._editor.insert(instruction, Op.BITWISE_OR, semantics.type, operands[1:])
            self._editor.set_operand(instruction, index, combined)

    def order_outputs(self, barrier: Instruction) -> None:
        """In the old model, a tessellation control barrier orders the patch's outputs without saying so."""
        _, scope, semantics = barrier.operands
        if scope.is_number and semantics.is_number:
            order = 0 if semantics.number & _ORDERS else MemorySemantics.ACQUIRE_RELEASE
            self._set_number(barrier, 2, semantics.number | order | MemorySemantics.OUTPUT_MEMORY)
            if scope.number == ExecutionScope.INVOCATION:
                self._set_number(barrier, 1, ExecutionScope.WORKGROUP)

    def _set_number(self, instruction: Instruction, index: int, number: int) -> None:
        self._editor.set_operand(instruction, index, self._module.scalar(instruction.operands[index].type, number))
