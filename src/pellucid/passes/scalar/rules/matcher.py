"""Applies a rule to an instruction. Whether that is allowed, and whether it pays, is decided here and nowhere else."""

from __future__ import annotations

from pellucid.analysis.decorations import computes_as_usual
from pellucid.analysis.float_signs import has_clear_sign, is_never_negative_zero, is_whole
from pellucid.analysis.folding import constant_lanes, splat_bits
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.nodes import NO_TYPE, Instruction
from pellucid.passes.scalar.rules.drafts import Drafter
from pellucid.passes.scalar.rules.notation import Kind, ParsedRule, Term
from pellucid.semantics.floats import bits_to_float, float_to_bits
from pellucid.semantics.values import to_signed
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op

MOST_TERMS: Final = 16
_SMALLEST_HALF: Final = 2.0**-14
_LARGEST_HALF: Final = 65504.0


class Matcher:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._bound: list[Instruction] = []
        self._bound.extend([NO_TYPE] * MOST_TERMS)
        self._drafter = Drafter(editor.folder, editor.known, self._bound)

    def apply(self, rule: ParsedRule, instruction: Instruction) -> Instruction | None:
        """An equal value, or the instruction itself if it was rewritten in place."""
        return self._match(rule, 0, instruction, 0)

    def retype(self, instruction: Instruction, value: Instruction) -> Instruction | None:
        """Stands `value` in for an instruction that has the same bits but perhaps not the same signedness."""
        self._drafter.drafts.clear()
        result = self._drafter.convert(value, instruction.type, False)
        return None if result is None else self._commit([instruction], result)

    def _match(self, rule: ParsedRule, step: int, value: Instruction, swaps: int) -> Instruction | None:
        """Matches the terms from `step` on. Bit n of `swaps` says that slot n has its operands the other way round."""
        term = rule.steps[step]
        if term.kind == Kind.OPERATION:
            operator = term.operator
            if value.opcode == operator.opcode:
                self._bound[step] = value
                result = self._continue(rule, step + 1, swaps)
                if result is not None:
                    return result
            if value.opcode != operator.mirror:
                return None
            swaps |= 1 << step
        elif not self._fits(term, value):
            return None
        self._bound[step] = value
        return self._continue(rule, step + 1, swaps)

    def _continue(self, rule: ParsedRule, step: int, swaps: int) -> Instruction | None:
        if step == len(rule.steps):
            return self._finish(rule)
        term = rule.steps[step]
        position = term.position ^ (swaps >> term.parent & 1)
        return self._match(rule, step, self._bound[term.parent].operands[position], swaps)

    def _fits(self, term: Term, value: Instruction) -> bool:
        kind = term.kind
        if kind == Kind.VARIABLE:
            return True
        if kind == Kind.BOUND:
            earlier = self._bound[term.slot]
            if value is earlier:
                return True
            # Equal constants are one object, unless they differ in signedness or one is null.
            if not (value.is_constant and earlier.is_constant and value.type.width == earlier.type.width):
                return False
            lanes = constant_lanes(value)
            return len(lanes) > 0 and lanes == constant_lanes(earlier)
        if not value.is_constant:
            return False
        if kind == Kind.INTEGER:
            is_float = value.type.scalar.opcode == Op.TYPE_FLOAT
            if is_float or value.type.is_bool != term.is_truth:
                return False
            return splat_bits(value) == term.integer & ((1 << value.type.width) - 1)
        if kind == Kind.FLOAT:
            return value.type.is_float and splat_bits(value) == float_to_bits(term.real, value.type.width)
        if kind == Kind.UNDEFINED:
            return value.opcode == Op.UNDEF
        return value.is_number or len(constant_lanes(value)) > 0

    def _finish(self, rule: ParsedRule) -> Instruction | None:
        for condition in rule.conditions:
            if not self._holds(condition):
                return None
        matched = [self._bound[term.slot] for term in rule.steps if term.kind == Kind.OPERATION]
        for instruction in matched:
            if instruction.annotations is not None and not computes_as_usual(instruction):
                return None
        drafts = self._drafter.drafts
        drafts.clear()
        result = self._drafter.build(rule.replacement, matched[0].type, False)
        if result is None or len(drafts) + int(rule.must_save) > self._count_freed(matched, result):
            return None
        if not self._editor.floats.may_replace(matched, [draft.opcode for draft in drafts], rule.needs):
            return None
        return self._commit(matched, result)

    def _holds(self, condition: Term) -> bool:
        if condition.kind != Kind.FACT:
            truth = self._drafter.build_alone(condition)
            return truth is not None and splat_bits(truth) == 1
        fact = condition.name
        value = self._bound[condition.operands[0].slot]
        if fact == "IsDefinedWith":
            return self._editor.motion.poison.is_defined(value, self._bound[condition.operands[1].slot])
        if fact == "HasClearSign":
            return has_clear_sign(value)
        if fact == "IsNeverNegativeZero":
            return is_never_negative_zero(value)
        return is_whole(value) if fact == "IsWhole" else value.type.is_scalar

    def _count_freed(self, matched: list[Instruction], result: Instruction) -> int:
        """How many instructions stop running. One in another block does not count: it may run far less often."""
        freed = [matched[0]]
        for candidate in matched:
            if candidate.block is matched[0].block and candidate is not result and candidate not in freed:
                if _count_uses(freed, candidate) == candidate.use_count:
                    if _count_uses(self._drafter.drafts, candidate) == 0:
                        freed.append(candidate)
        return len(freed)

    def _commit(self, matched: list[Instruction], result: Instruction) -> Instruction:
        editor = self._editor
        root = matched[0]
        drafts = self._drafter.drafts
        if not drafts:
            return result
        model = editor.derive(Instruction(result.opcode, root.type, result.operands), matched)
        if model.has(Decoration.RELAXED_PRECISION):
            if not all([_fits_16_bits(operand) for draft in drafts for operand in draft.operands]):
                editor.undecorate(model, Decoration.RELAXED_PRECISION)
        for draft in drafts:
            operands = [operand.replacement or operand if operand in drafts else operand for operand in draft.operands]
            if draft is result:
                editor.rewrite(root, draft.opcode, operands)
                editor.derive(root, [model])
            else:
                placed = draft.replacement = editor.insert(root, draft.opcode, draft.type, operands)
                if draft.type.scalar is root.type.scalar:
                    editor.derive(placed, [model])
        return root


def _fits_16_bits(value: Instruction) -> bool:
    """False for a constant that a relaxed instruction may not see as it is, such as the product of two that it may."""
    width = value.type.width
    for lane in constant_lanes(value):
        if value.type.is_float:
            size = abs(bits_to_float(lane, width))
            if size != 0.0 and not _SMALLEST_HALF <= size <= _LARGEST_HALF:
                return False
        elif not -0x8000 <= to_signed(lane, width) <= 0xFFFF:
            return False
    return True


def _count_uses(users: list[Instruction], value: Instruction) -> int:
    count = 0
    for user in users:
        for operand in user.operands:
            if operand is value:
                count += 1
    return count
