"""The call graph."""

from __future__ import annotations

from pellucid.ir.module import Module
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import root_of
from pellucid.spirv.enums import Decoration, LinkageType
from pellucid.spirv.opcodes import Op


def callee_of(call: Instruction) -> Function:
    callee = call.operands[0]
    assert isinstance(callee, Function)
    return callee


def is_only_called(function: Function) -> bool:
    return all(user.opcode == Op.FUNCTION_CALL for user in function.users())


def passed_for(parameter: Instruction, function: Function) -> list[tuple[Instruction, Instruction]]:
    """Each call of the function, with the root of the pointer that it passes for this parameter."""
    index = function.parameters.index(parameter) + 1
    return [(call, root_of(call.operands[index])) for call in function.users() if call.opcode == Op.FUNCTION_CALL]


def is_exported(item: Instruction) -> bool:
    linkage = item.annotation(Decoration.LINKAGE_ATTRIBUTES)
    return linkage is not None and linkage.operands[-1].number != LinkageType.IMPORT


def named_at_module_level(module: Module) -> list[Instruction]:
    """What initializers, specialization constants, decorations and instructions that we only copy refer to."""
    found: list[Instruction] = []
    for item in module.globals:
        if item.tracks_uses and not item.erased:
            found.extend([operand for operand in item.operands if operand.tracks_uses])
            for annotation in item.annotations or []:
                found.extend([operand for operand in annotation.operands if operand.tracks_uses])
    for group in [module.modes, module.trailing, *module.copied.values()]:
        for item in group:
            found.extend([operand for operand in item.operands if operand.tracks_uses])
    return found


def root_functions(module: Module) -> list[Function]:
    """The functions that the world outside can call."""
    roots = {entry.function: None for entry in module.entry_points}
    for function in module.functions:
        if not function.erased and is_exported(function):
            roots[function] = None
    for item in module.globals + module.trailing + [item for group in module.copied.values() for item in group]:
        if item.tracks_uses and not is_non_semantic(item):
            for operand in item.operands:
                if isinstance(operand, Function):
                    roots[operand] = None
    return list(roots)


def is_non_semantic(instruction: Instruction) -> bool:
    if instruction.opcode != Op.EXT_INST and instruction.opcode != Op.EXT_INST_WITH_FORWARD_REFS_KHR:
        return False
    return (instruction.operands[0].operands[0].name or "").startswith("NonSemantic.")


def callees_by_caller(module: Module) -> dict[Function, list[Function]]:
    """For each function, those that it calls or otherwise names. Costs the number of calls, not of instructions."""
    graph: dict[Function, list[Function]] = {function: [] for function in module.functions if not function.erased}
    for function in graph:
        for user in function.users():
            callees = graph[user.parent.function]
            if not callees or callees[-1] is not function:
                callees.append(function)
    return graph


class CallOrder:
    """The functions that `roots` reach, callees first, and those that take part in recursion."""

    def __init__(self, module: Module, roots: list[Function]) -> None:
        self.callees = callees_by_caller(module)
        self.bottom_up: list[Function] = []
        self.recursive: set[Function] = set()  # At least one function of each cycle.
        is_open: dict[Function, bool] = {}
        for root in roots:
            if root not in is_open:
                self._search(root, is_open)

    def _search(self, root: Function, is_open: dict[Function, bool]) -> None:
        is_open[root] = True
        stack = [root]
        steps = [0]
        while stack:
            callees = self.callees[stack[-1]]
            if steps[-1] == len(callees):
                is_open[stack[-1]] = False
                self.bottom_up.append(stack.pop())
                steps.pop()
                continue
            callee = callees[steps[-1]]
            steps[-1] += 1
            if callee not in is_open:
                is_open[callee] = True
                stack.append(callee)
                steps.append(0)
            elif is_open[callee]:
                self.recursive.add(callee)
