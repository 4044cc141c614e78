"""Splits combined image samplers into an image and a sampler."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.analysis.resources import innermost
from pellucid.editing.editor import Editor
from pellucid.editing.globals import add_global
from pellucid.editing.variables import retire
from pellucid.hints import Final
from pellucid.ir.nodes import Function, Instruction, Pseudo, Type
from pellucid.ir.pointers import root_of
from pellucid.passes.interface.resources import editable_users, pass_on_mentions, refusal
from pellucid.passes.interface.retyping import update_signature, variant_of, with_innermost
from pellucid.spirv.opcodes import Op
from pellucid.spirv.roles import opcode_name

# They move handles around, and do the same for each half.
_MOVES: Final = {
    Op.ACCESS_CHAIN, Op.IN_BOUNDS_ACCESS_CHAIN, Op.PTR_ACCESS_CHAIN, Op.IN_BOUNDS_PTR_ACCESS_CHAIN, Op.LOAD,
    Op.COPY_OBJECT, Op.COPY_LOGICAL, Op.COMPOSITE_EXTRACT, Op.COMPOSITE_INSERT, Op.COMPOSITE_CONSTRUCT, Op.SELECT,
    Op.VARIABLE, Op.STORE, Op.COPY_MEMORY,
}  # fmt: skip
_CANNOT_TAKE_A_PAIRING: Final = _MOVES | {Op.RETURN_VALUE, Op.PHI}
_SUFFIXES: Final = ["_image", "_sampler"]


def split_combined_samplers(editor: Editor) -> None:
    """Replaces each variable and parameter that holds combined image samplers with two, at the same binding.

    Those in structs stay. One that is returned, or put into a struct, is refused.
    Debug info: the combined variable stays listed, without a value.
    """
    module = editor.module
    splitter = _Splitter(editor)
    for variable in module.variables():
        if variable.opcode == Op.VARIABLE and _is_combined(variable.type):
            splitter.split_global(variable)
    split_globals = list(splitter.halves)
    for function in module.functions:
        if not (function.erased or function.frozen):
            splitter.split_function(function)
    for variable in split_globals:
        retire(editor, variable)
    pass_on_mentions(editor, {variable: splitter.halves[variable] for variable in split_globals})
    for declared in module.globals:
        # The targets that need this pass cannot even declare such types.
        if isinstance(declared, Type) and declared.pinned and not module.has_unknown_words:
            is_signature = declared.opcode == Op.TYPE_FUNCTION and any(_is_combined(part) for part in declared.members)
            if is_signature or _is_combined(declared):
                declared.pinned = False
                editor.module_changed()


def _held(holder: Type) -> Type:
    return innermost(holder.element if holder.is_pointer else holder)


def _is_combined(candidate: Type) -> bool:
    return _held(candidate).opcode == Op.TYPE_SAMPLED_IMAGE


class _Splitter:
    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.module = editor.module
        self.halves: dict[Instruction, list[Instruction]] = {}  # The image, then the sampler.
        self._types: dict[Type, list[Type]] = {}

    def _half_types(self, combined: Type) -> list[Type]:
        module = self.module
        found = self._types.get(combined)
        if found is None:
            if not _is_combined(combined):
                return [combined, combined]
            outer = combined.element if combined.is_pointer else combined
            found = [
                with_innermost(self.editor, outer, half)
                for half in (_held(combined).element, module.get_type(Op.TYPE_SAMPLER, []))
            ]
            if combined.is_pointer:
                found = [variant_of(self.editor, combined, [combined.operands[0], half]) for half in found]
            self._types[combined] = found
        return found

    def _adopt(self, combined: Instruction, halves: list[Instruction]) -> None:
        self.halves[combined] = halves
        for side, half in enumerate(halves):
            if half.block is None:
                self.editor.set_decorations(half, combined.annotations)
            else:
                self.editor.derive(half, [combined])
            if combined.name is not None:
                half.name = combined.name + _SUFFIXES[side]

    def split_global(self, variable: Instruction) -> None:
        editable_users(variable, "split", variable)
        self._adopt(variable, [add_global(self.editor, half) for half in self._half_types(variable.type)])

    def split_function(self, function: Function) -> None:
        editor = self.editor
        old_parameters = [parameter for parameter in function.parameters if _is_combined(parameter.type)]
        if old_parameters:
            editable_users(function, "split the parameters of", function)
            self._split_parameters(function)
        code = instructions_of(function)
        phis = [phi for phi in code if phi.opcode == Op.PHI and _is_combined(phi.type)]
        for phi in phis:
            self._adopt(phi, [editor.add_phi(phi.parent, half, []) for half in self._half_types(phi.type)])
        for instruction in code:
            if instruction.opcode != Op.PHI:
                self._visit(instruction)
        for phi in phis:
            for side, half in enumerate(self.halves[phi]):
                editor.rewrite(half, Op.PHI, [self._halves_of(value, phi)[side] for value in phi.operands])
        for old in [*code, *old_parameters]:
            if old in self.halves:
                retire(editor, old)
        for combined in code:
            if combined.opcode == Op.SAMPLED_IMAGE and combined.use_count == 0 and self.halves:
                editor.erase(combined)

    def _split_parameters(self, function: Function) -> None:
        parameters: list[Instruction] = []
        for old in function.parameters:
            if _is_combined(old.type):
                self._adopt(
                    old, [self.module.make(Op.FUNCTION_PARAMETER, half, []) for half in self._half_types(old.type)]
                )
            parameters.extend(self.halves.get(old, [old]))
        function.parameters = parameters
        update_signature(self.module, function)

    def _halves_of(self, value: Instruction, user: Instruction) -> list[Instruction]:
        if value in self.halves:
            return self.halves[value]
        if not _is_combined(value.type):
            return [value, value]
        if value.opcode == Op.SAMPLED_IMAGE:
            return value.operands
        if value.is_constant:
            return [self.module.undefined(half) for half in self._half_types(value.type)]
        raise refusal(
            "split", root_of(value), f"it comes from an {opcode_name(value.opcode)}, which yields no sampler", user
        )

    def _visit(self, instruction: Instruction) -> None:
        editor = self.editor
        opcode = instruction.opcode
        operands = instruction.operands
        split = [operand for operand in operands if operand in self.halves]
        if opcode == Op.FUNCTION_CALL:
            if not _is_frozen(operands[0]) and any(_is_combined(argument.type) for argument in operands[1:]):
                arguments = [operands[0]]
                for argument in operands[1:]:
                    arguments.extend(
                        self._halves_of(argument, instruction) if _is_combined(argument.type) else [argument]
                    )
                editor.rewrite(instruction, opcode, arguments)
            elif split:
                raise refusal("split", split[0], "it is passed to a function that must stay as it is")
        elif opcode in _MOVES and self._moves_halves(instruction, bool(split)):
            sides = [self._halves_of(operand, instruction) for operand in operands]
            self._adopt(
                instruction,
                [
                    editor.insert(instruction, opcode, half, [pair[side] for pair in sides])
                    for side, half in enumerate(self._half_types(instruction.type))
                ],
            )
        elif opcode == Op.IMAGE and split:
            editor.replace(instruction, self.halves[split[0]][0])
        elif opcode == Pseudo.KEEP and split:
            editor.discard(instruction)
        elif split:
            editor.rewrite(instruction, opcode, [self._whole(operand, instruction) for operand in operands])

    def _moves_halves(self, move: Instruction, has_split_operand: bool) -> bool:
        if move.opcode == Op.STORE or move.opcode == Op.COPY_MEMORY:
            return move.operands[0] in self.halves
        is_made_here = move.opcode == Op.VARIABLE or any(part.opcode == Op.SAMPLED_IMAGE for part in move.operands)
        return _is_combined(move.type) and (has_split_operand or is_made_here)

    def _whole(self, value: Instruction, user: Instruction) -> Instruction:
        """Each user gets its own OpSampledImage, which has to be in its block."""
        if value not in self.halves:
            return value
        if value.type.opcode != Op.TYPE_SAMPLED_IMAGE or user.opcode in _CANNOT_TAKE_A_PAIRING:
            raise refusal("split", value, f"an {opcode_name(user.opcode)} needs it in one piece", user)
        whole = self.editor.insert(user, Op.SAMPLED_IMAGE, value.type, list(self.halves[value]))
        return self.editor.derive(whole, [value])


def _is_frozen(callee: Instruction) -> bool:
    return isinstance(callee, Function) and callee.frozen
