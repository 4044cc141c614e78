"""The capabilities and extensions that a module's contents call for."""

from __future__ import annotations

from pellucid.analysis.resources import innermost
from pellucid.editing.contents import nodes_of
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv import grammar
from pellucid.spirv.enums import Decoration, Dim, ExecutionScope, MemoryModel, StorageClass
from pellucid.spirv.grammar import Definition, Operand
from pellucid.spirv.kinds import is_from_extension
from pellucid.spirv.opcodes import GLSL_BASE, Op

STORAGE_16: Final = [
    "StorageBuffer16BitAccess", "UniformAndStorageBuffer16BitAccess", "StoragePushConstant16", "StorageInputOutput16",
]  # fmt: skip
STORAGE_8: Final = ["StorageBuffer8BitAccess", "UniformAndStorageBuffer8BitAccess", "StoragePushConstant8"]

# Positions in the two lists above.
_STORAGE_KINDS: Final = {
    StorageClass.STORAGE_BUFFER: 0, StorageClass.PHYSICAL_STORAGE_BUFFER: 0, StorageClass.SHADER_RECORD_BUFFER_KHR: 0,
    StorageClass.PUSH_CONSTANT: 2, StorageClass.INPUT: 3, StorageClass.OUTPUT: 3,
}  # fmt: skip
_RAY_FLAGS_POSITIONS: Final = {Op.TRACE_RAY_KHR: 1, Op.RAY_QUERY_INITIALIZE_KHR: 2}
_CULLING_RAY_FLAGS: Final = 0x300  # SkipTrianglesKHR and SkipAABBsKHR
_UNKNOWN_FORMAT: Final = 0
_SAMPLED_ONLY: Final = 1


class Requirements:
    """Each requirement is a list of names, of which any one will do. The grammar gives most, and rules the rest."""

    def __init__(self, module: Module, available: list[str]) -> None:
        self.capabilities: dict[tuple[str, ...], None] = {}
        self.extensions: dict[tuple[str, ...], None] = {}
        self.is_complete = not module.has_unknown_words
        self._module = module
        self._available = available
        self._narrow_widths: dict[Instruction, int] = {}  # 8 and 16, as bits, for what a type holds.
        self._enumerant("AddressingModel", module.addressing_model)
        self._enumerant("MemoryModel", module.memory_model)
        for entry in module.entry_points:
            self._enumerant("ExecutionModel", entry.model)
        for imported in module.imports:
            self.extensions[(imported.operands[0].name or "",)] = None
        for node in module.modes + [item for group in module.copied.values() for item in group] + nodes_of(module):
            self._instruction(node)
            self._apply_rules(node)
            for annotation in node.annotations or []:
                self._operands([Operand("Decoration")], [module.literal(annotation.kind), *annotation.operands])

    def _need(self, *capabilities: str) -> None:
        self.capabilities[tuple(capabilities)] = None

    def _use(self, definition: Definition) -> None:
        self._need(*definition.capabilities)
        if not grammar.NO_VERSION < definition.version <= self._module.version:
            self.extensions[tuple(definition.extensions)] = None

    def _enumerant(self, kind: str, value: int) -> list[Operand]:
        """Returns the operands that the value brings."""
        members = grammar.enumerants(kind, value)
        self.is_complete = self.is_complete and (bool(members) or value == 0)
        for member in members:
            self._use(member)
        return [operand for member in members for operand in member.operands]

    def _instruction(self, node: Instruction) -> None:
        if node.opcode < GLSL_BASE:
            definition = grammar.core_instructions().by_value.get(node.opcode)
        else:
            definition = grammar.extended_instructions("GLSL.std.450").by_value.get(node.opcode - GLSL_BASE)
        if definition is None:
            return
        self._use(definition)
        places = [place for place in definition.operands if not place.kind.startswith("IdResult")]
        self._operands(places, node.operands)
        if len(places) > 1 and places[1].kind == "GroupOperation":
            # The instruction lists one capability for each kind of operation, and the operation picks among them.
            for operation in grammar.enumerants("GroupOperation", node.operands[1].number):
                self._need(*[name for name in definition.capabilities if name in operation.capabilities])

    def _operands(self, places: list[Operand], operands: list[Instruction]) -> None:
        waiting = places[::-1]
        for operand in operands:
            if not waiting:
                return
            place = waiting[-1] if waiting[-1].is_repeated else waiting.pop()
            if place.kind == "IdScope":
                self._scope(operand)
            elif not place.is_id and not place.kind.startswith(("Literal", "Pair")):
                waiting.extend(self._enumerant(place.kind, operand.number)[::-1])

    def _scope(self, scope: Instruction) -> None:
        for member in grammar.enumeration("Scope").by_value.values():
            if scope.is_number and scope.number != member.value:
                continue
            self._use(member)
            if member.value == ExecutionScope.SUBGROUP:
                self._need("GroupNonUniform")
            elif member.value == ExecutionScope.DEVICE and self._module.memory_model == MemoryModel.VULKAN:
                self._need("VulkanMemoryModelDeviceScope")

    def _apply_rules(self, node: Instruction) -> None:
        opcode = node.opcode
        if isinstance(node, Type):
            self._type(node)
        elif opcode == Op.VARIABLE and node.type.storage == StorageClass.UNIFORM:
            block = innermost(node.type.element)
            # Only the 16-bit capability for storage buffers covers a BufferBlock too.
            self._storage(block, 0 if block.has(Decoration.BUFFER_BLOCK) else 1, 1)
        elif opcode == Op.IMAGE_READ or opcode == Op.IMAGE_SPARSE_READ or opcode == Op.IMAGE_WRITE:
            image = node.operands[0].type.operands
            if image[6].number == _UNKNOWN_FORMAT and image[1].number != Dim.SUBPASS_DATA:
                self._need(f"StorageImage{'Write' if opcode == Op.IMAGE_WRITE else 'Read'}WithoutFormat")
        elif opcode in _RAY_FLAGS_POSITIONS:
            flags = node.operands[_RAY_FLAGS_POSITIONS[opcode]]
            if not flags.is_number or flags.number & _CULLING_RAY_FLAGS:
                self._need("RayTraversalPrimitiveCullingKHR")
        elif is_from_extension(opcode) and grammar.opcode_name(opcode).startswith(("OpTrace", "OpHitObject")):
            self._need("RayTraversalPrimitiveCullingKHR")

    def _type(self, declared: Type) -> None:
        opcode = declared.opcode
        widths = 0
        if opcode == Op.TYPE_INT or opcode == Op.TYPE_FLOAT:
            widths = declared.width if declared.width in (8, 16) else 0
            arithmetic = f"{'Int' if opcode == Op.TYPE_INT else 'Float'}{declared.width}"
            if arithmetic in self._available:
                self._need(arithmetic)
            elif widths:
                self._need(*(STORAGE_16 if widths == 16 else STORAGE_8))
        elif opcode == Op.TYPE_IMAGE:
            arrayed, multisampled, sampled = [operand.number for operand in declared.operands[3:6]]
            if arrayed and multisampled and sampled != _SAMPLED_ONLY:
                self._need("ImageMSArray")
        elif opcode == Op.TYPE_POINTER:
            if declared.storage in _STORAGE_KINDS:
                kind = _STORAGE_KINDS[declared.storage]
                self._storage(declared.element, kind, kind)
        elif opcode == Op.TYPE_UNTYPED_POINTER_KHR:
            for name in STORAGE_16 + STORAGE_8:
                self._need(name)
        else:
            for part in declared.operands:
                widths |= self._narrow_widths.get(part, 0)
        self._narrow_widths[declared] = widths

    def _storage(self, stored: Type, kind_16: int, kind_8: int) -> None:
        widths = self._narrow_widths.get(stored, 0)
        if widths & 16:
            self._need(STORAGE_16[kind_16])
        if widths & 8 and kind_8 < len(STORAGE_8):
            self._need(STORAGE_8[kind_8])
