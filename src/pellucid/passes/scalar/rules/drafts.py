"""Builds what a rule would put in, apart from the function, so that it can be priced and then dropped."""

from __future__ import annotations

from pellucid.analysis.folding import Folder, constant_lanes
from pellucid.analysis.known_bits import KnownBits
from pellucid.ir.nodes import Instruction, Type
from pellucid.passes.scalar.rules.notation import Kind, Term
from pellucid.passes.scalar.rules.operators import Form
from pellucid.semantics.constants import constant_of
from pellucid.semantics.floats import float_to_bits, fraction_width, infinity_bits
from pellucid.semantics.values import from_lanes
from pellucid.spirv.enums import Capability
from pellucid.spirv.kinds import is_bit_field, is_width_conversion
from pellucid.spirv.opcodes import Op
from pellucid.spirv.roles import is_glsl


class Drafter:
    """Each method gives None where the result would not be valid SPIR-V, or a constant does not fold."""

    def __init__(self, folder: Folder, known: KnownBits, bound: list[Instruction]) -> None:
        self._known = known
        self._folder = folder
        self._module = folder.module
        self._bound = bound
        self._computed: dict[tuple[int, int, int, int], Instruction | None] = {}
        self.drafts: list[Instruction] = []  # Operands first.

    def build_alone(self, term: Term) -> Instruction | None:
        """In the type that the term's own parts suggest."""
        return self.build(term, self._type_of_any([term]), False)

    def build(self, term: Term, wanted: Type, any_sign: bool) -> Instruction | None:
        kind = term.kind
        if kind == Kind.BOUND:
            return self.convert(self._bound[term.slot], wanted, any_sign)
        if kind == Kind.OPERATION:
            return self._operation(term, wanted)
        if not (wanted.is_scalar or wanted.is_vector) or self._folder.module.is_storage_only(wanted):
            return None
        if kind == Kind.FLOAT:
            return self._module.splat(wanted, float_to_bits(term.real, wanted.width)) if wanted.is_float else None
        return self._measure(term, wanted) if kind == Kind.MEASURE else self._module.splat(wanted, term.integer)

    def _measure(self, term: Term, wanted: Type) -> Instruction | None:
        part = term.operands[0]
        value = self._bound[part.slot] if part.kind == Kind.BOUND else self.build(part, wanted, True)
        if value is None:
            return None
        width = value.type.width
        if term.name == "Width" or term.name == "Precision":
            return self._module.splat(wanted, width if term.name == "Width" else fraction_width(width) + 1)
        if term.name == "PowerBelow":
            return constant_of(
                self._module, wanted, from_lanes([lane & infinity_bits(width) for lane in constant_lanes(value)])
            )
        possible, _, highest = self._known.of(value)
        measured = possible if term.name == "Bits" else highest
        return None if measured >> wanted.width else self._module.splat(wanted, measured)

    def convert(self, value: Instruction, wanted: Type, any_sign: bool) -> Instruction | None:
        """The same integers in another type. Only a constant, such as a shift amount, may change its width."""
        own = value.type
        if own is wanted:
            return value
        if not (own.is_integer and wanted.is_integer and own.count == wanted.count):
            return None
        lanes = constant_lanes(value)
        if lanes:
            return None if max(lanes) >> wanted.width else constant_of(self._module, wanted, from_lanes(lanes))
        if own.width != wanted.width:
            return None
        return value if any_sign else self._draft(Op.BITCAST, wanted, [value])

    def _operation(self, term: Term, wanted: Type) -> Instruction | None:
        opcode = term.operator.opcode
        form = term.operator.form
        operands: list[Instruction] = []
        for position, part in enumerate(term.operands):
            if form == Form.TEST or form == Form.REDUCE or form == Form.CONVERT:
                operand = self.build(part, self._type_of_any(term.operands), form == Form.TEST)
            elif form == Form.SELECT and position == 0:
                operand = self.build_alone(part)
            elif position > 0 and form == Form.SHIFT and part.kind == Kind.BOUND:
                operand = self._bound[part.slot]
            elif (form == Form.SCALE and position > 0) or (form == Form.FIELD and position >= len(term.operands) - 2):
                operand = self.build(part, wanted.scalar, form == Form.FIELD)
            else:
                operand = self.build(part, wanted, form == Form.ANY_SIGN or form == Form.SHIFT)
            if operand is None:
                return None
            operands.append(operand)
        source = operands[0].type
        if opcode == Op.BITCAST and source is wanted:
            return operands[0]
        if is_width_conversion(opcode) and source.width == wanted.width:
            return self.convert(operands[0], wanted, False)
        if len(operands) <= 2 and operands[0].is_constant and operands[-1].is_constant:
            return self._compute_once(opcode, wanted, operands)
        if all(operand.is_constant for operand in operands):
            return self._folder.compute(opcode, wanted, operands)
        return self._draft(opcode, wanted, operands) if self._is_allowed(opcode, wanted, source) else None

    def _compute_once(self, opcode: int, wanted: Type, operands: list[Instruction]) -> Instruction | None:
        """Conditions ask the same about the same constants again and again."""
        key = (opcode, wanted.serial, operands[0].serial, operands[-1].serial)
        result = self._computed.get(key)
        if result is None:
            result = self._computed[key] = self._folder.compute(opcode, wanted, operands)
        return result

    def _is_allowed(self, opcode: int, result: Type, source: Type) -> bool:
        if is_glsl(opcode) or is_bit_field(opcode):
            if Capability.KERNEL in self._module.capabilities or not (result.is_scalar or result.is_vector):
                return False
            return is_glsl(opcode) or result.width == 32  # Vulkan has bit fields only in this width.
        if opcode == Op.U_DIV or opcode == Op.U_MOD or opcode == Op.U_CONVERT or opcode == Op.CONVERT_F_TO_U:
            return not result.signed
        if opcode == Op.SELECT:
            return source.count == 0 or source.count == result.count
        return opcode != Op.BITCAST or (source.width > 0 and result.width > 0)

    def _draft(self, opcode: int, result_type: Type, operands: list[Instruction]) -> Instruction | None:
        if self._folder.module.is_storage_only(result_type) or self._folder.module.is_storage_only(operands[0].type):
            return None
        draft = Instruction(opcode, result_type, operands)
        self.drafts.append(draft)
        return draft

    def _type_of_any(self, terms: list[Term]) -> Type:
        suggested = self._suggested_type(terms)
        if suggested is None and terms[0].kind == Kind.MEASURE:
            return self._module.integer_type(32, False)
        return suggested or self._bound[0].operands[0].type

    def _unsigned(self, like: Type) -> Type:
        return (
            self._module.vector_type(self._module.integer_type(like.width, False), like.count) if like.signed else like
        )

    def _suggested_type(self, terms: list[Term]) -> Type | None:
        for term in terms:
            if term.kind == Kind.BOUND:
                return self._bound[term.slot].type
            if term.kind == Kind.MEASURE and term.name != "Width" and term.name != "Precision":
                measured = self._suggested_type(term.operands)
                if measured is not None:
                    return self._unsigned(measured)
            if term.kind != Kind.OPERATION:
                continue
            form = term.operator.form
            if form == Form.TEST:
                return self._module.vector_type(self._module.bool_type(), self._type_of_any(term.operands).count)
            if form == Form.REDUCE:
                return self._type_of_any(term.operands).scalar
            if form != Form.CONVERT:
                alike = term.operands[1:] if form == Form.SELECT else term.operands
                found = self._suggested_type(alike[:1] if form == Form.SHIFT or form == Form.FIELD else alike)
                if found is not None:
                    return found
        return None
