"""Decides which calls to inline, and in which order."""

from __future__ import annotations

from pellucid.analysis.calls import CallOrder, callee_of, root_functions
from pellucid.analysis.flow import blocks_in_order, nesting_depth, size_of
from pellucid.debuginfo.levels import source_names
from pellucid.editing.editor import Editor
from pellucid.editing.globals import drop_erased_functions
from pellucid.errors import UnsupportedError
from pellucid.hints import Callable, Final
from pellucid.ir.nodes import Function, Instruction, Type
from pellucid.passes.calls.inline import Call, calls_in, can_end_invocation, inline_call
from pellucid.passes.control.returns import unify_returns
from pellucid.passes.control.unreachable import remove_unreachable_blocks
from pellucid.passes.memory.locals import keep_sampled_images_local
from pellucid.spirv.enums import Decoration, FunctionControl
from pellucid.spirv.kinds import is_texture_type
from pellucid.spirv.limits import DEEPEST_CONSTRUCT, MOST_FORCED_INLINED, MOST_INLINED
from pellucid.spirv.opcodes import Op

_BY_VALUE: Final = 2  # The FuncParamAttr.


def inline_everything(editor: Editor) -> None:
    """Inlines every call that can be, into the entry points and exports. The callees stay."""
    _Inliner(editor, False, False).copy_into_roots()


def inline_opaque_calls(editor: Editor) -> None:
    """Inlines the calls that pass or return an image or a sampler."""
    _Inliner(editor, False, True).copy_into_roots()


def inline_and_clean(editor: Editor, run: Callable[[str, Function], None]) -> None:
    """Works bottom-up, and cleans each function before it is copied. A function's last call takes its body."""
    _Inliner(editor, True, False).flatten_bottom_up(run)


class _Inliner:
    def __init__(self, editor: Editor, optimizes: bool, only_opaque: bool) -> None:
        self.editor = editor
        self.optimizes = optimizes
        self.only_opaque = only_opaque
        self.roots = root_functions(editor.module)
        self.is_root = set(self.roots)
        self.order = CallOrder(editor.module, self.roots)
        self.sizes: dict[Function, int] = {}  # Of the callees that are ready.
        self.growth = 0
        self.has_sampled_images = any(item.opcode == Op.TYPE_SAMPLED_IMAGE for item in editor.module.globals)

    def copy_into_roots(self) -> None:
        """A function that stays called counts as a root too."""
        totals: dict[Function, int] = {}
        staying = dict.fromkeys(self.roots)
        for function in self.order.bottom_up:
            total = size_of(function.blocks)
            for call in calls_in(blocks_in_order(function), False):
                if self._obstacle(call):
                    staying[callee_of(call.instruction)] = None
                else:
                    total += totals.get(callee_of(call.instruction), 0)
            totals[function] = total
        if sum([totals.get(root, 0) for root in staying]) > MOST_FORCED_INLINED:
            cause = f"inlining every call would give more than {MOST_FORCED_INLINED} instructions"
            raise UnsupportedError(cause, "", "Nothing was written. Use -O or -Os, which stop inlining in time.")
        for root in staying:
            self._expand(root)

    def flatten_bottom_up(self, run: Callable[[str, Function], None]) -> None:
        editor = self.editor
        for function in self.order.bottom_up:
            if function.frozen or not function.blocks:
                continue
            if function in self.is_root:
                self._expand(function)
            elif _is_called_once(function) and not self._obstacle(Call(function.users()[0], True)):
                # Its own calls wait for its caller, or a chain of single calls would be moved once for each link.
                run("variables-to-values", function)
            else:
                self._expand(function)
                self._clean(function, run)
        drop_erased_functions(editor)

    def _clean(self, function: Function, run: Callable[[str, Function], None]) -> None:
        run("variables-to-values", function)
        run("simplify", function)
        if len(function.blocks) > 1:
            run("dead-code", function)
            if not self.editor.options.prefers_size and _has_room(function, 0):
                unify_returns(self.editor, function)
            run("simplify-flow", function)

    def _expand(self, function: Function) -> None:
        if function.frozen or not function.blocks:
            return
        editor = self.editor
        remove_unreachable_blocks(editor, function)
        # The last call of a block goes first, so that no instruction is moved to a new block twice.
        work = calls_in(blocks_in_order(function), False)
        changes = editor.changes
        while work:
            call = work.pop()
            callee = callee_of(call.instruction)
            obstacle = self._obstacle(call) or self._expense(callee)
            if not obstacle and not _has_room(callee, call.depth):
                obstacle = "control flow would nest deeper than SPIR-V allows"
            if obstacle:
                if editor.wants_remarks:
                    name = (source_names(callee) or ["a function"])[0]
                    editor.remark(call.instruction, f"`{name}` is not inlined, because {obstacle}", missed=True)
                continue
            takes_body = self.optimizes and callee.use_count == 1 and callee not in self.is_root
            unify_returns(editor, callee)
            self.growth += 0 if takes_body else self._size(callee)
            work.extend(inline_call(editor, call, takes_body))
        if editor.changes != changes:
            remove_unreachable_blocks(editor, function)
            if self.has_sampled_images:
                keep_sampled_images_local(editor, function)

    def _size(self, function: Function) -> int:
        size = self.sizes.get(function)
        if size is None:
            size = self.sizes[function] = size_of(function.blocks)
        return size

    def _obstacle(self, call: Call) -> str:
        callee = callee_of(call.instruction)
        if not callee.blocks:
            return "it has no body"
        if callee.control & FunctionControl.DONT_INLINE:
            return "it is marked DontInline"
        if callee.frozen:
            return "it holds an instruction that pellucid does not know"
        if callee in self.order.recursive:
            return "it is recursive"
        if any(parameter.decoration(Decoration.FUNC_PARAM_ATTR) == _BY_VALUE for parameter in callee.parameters):
            return "it takes a copy of what a pointer points to"
        if call.in_continue and can_end_invocation(callee):
            return "it can end the invocation, and the call is in a loop's continue construct"
        if self.only_opaque and not _passes_opaque(call.instruction):
            return "it passes no image or sampler"
        return ""

    def _expense(self, callee: Function) -> str:
        if not self.optimizes or (callee.use_count == 1 and callee not in self.is_root):
            return ""
        size = self._size(callee)
        if self.growth + size > min(MOST_INLINED, self.editor.options.id_bound // 4):
            return "inlining has reached its size limit"
        if not self.editor.options.prefers_size or callee.control & FunctionControl.INLINE:
            return ""
        # The last copy is free, and so are each copy's label and return. A pointer argument costs a store and a load.
        pointers = sum([1 for parameter in callee.parameters if parameter.type.is_pointer])
        calls = callee.use_count
        saved = calls * (3 + 2 * pointers) + 2 + len(callee.parameters)
        return "" if (calls - 1) * size <= saved else "its copies would be larger than the calls"


def _is_called_once(function: Function) -> bool:
    """Other instructions name functions too, such as OpEnqueueKernel."""
    return function.use_count == 1 and function.users()[0].opcode == Op.FUNCTION_CALL


def _has_room(function: Function, depth: int) -> bool:
    """Whether the body fits inside `depth` constructs, and one more for its early returns."""
    return depth + len(function.blocks) < DEEPEST_CONSTRUCT or depth + nesting_depth(function) < DEEPEST_CONSTRUCT


def _passes_opaque(call: Instruction) -> bool:
    types: list[Type] = [call.type, *[argument.type for argument in call.operands[1:]]]
    seen: set[Type] = set()
    while types:
        each = types.pop()
        if is_texture_type(each.opcode):
            return True
        if each not in seen:
            seen.add(each)
            types.extend([each.element, *each.members])
    return False
