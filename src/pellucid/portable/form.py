"""Puts a module into the portable form, just before it is written. After this the code is final.

SPIRV-Cross and naga handle what front ends emit, and reject or misread some other valid SPIR-V. Passes are free to
make such code, and each file beside this one takes one kind of it away again. A second run changes nothing.
"""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.analysis.merging import is_holder
from pellucid.editing.editor import Editor
from pellucid.ir.module import Module
from pellucid.passes.memory.locals import locals_of
from pellucid.portable.aggregates import branch_for_selects, split_block_loads
from pellucid.portable.branches import close_inner_forks, double_breaks, give_switches_a_case, split_double_breaks
from pellucid.portable.operations import Operations
from pellucid.portable.phi_order import order_phis
from pellucid.portable.scopes import keep_handles_in_scope
from pellucid.portable.workgroup_size import read_size_from_built_in
from pellucid.spirv.enums import Capability


class InputForm:
    """What the input did that the portable form would take away."""

    def __init__(self, module: Module) -> None:
        self.has_local_resources = _has_local_resources(module)
        self.has_double_breaks = any([double_breaks(function) for function in module.bodies()])


def _has_local_resources(module: Module) -> bool:
    return any([is_holder(module, local.type) for function in module.bodies() for local in locals_of(function)])


def make_portable(editor: Editor, given: InputForm) -> None:
    module = editor.module
    is_shader = Capability.SHADER in module.capabilities
    # Slang leaves every loop so. Mending that hides variables from the debugger, which -Og puts first.
    keeps_double_breaks = given.has_double_breaks and editor.options.keeps_values
    if is_shader and not given.has_local_resources and _has_local_resources(module):
        from pellucid.passes.legalization.choices import resolve_choices

        resolve_choices(editor)
    read_size_from_built_in(editor)
    for function in module.bodies():
        if is_shader:
            code = instructions_of(function)
            Operations(editor, function).respell(code)
            split_block_loads(editor, code)
            branch_for_selects(editor, function, code)
            if not keeps_double_breaks:
                split_double_breaks(editor, function)
            give_switches_a_case(editor, function)
            close_inner_forks(editor, function)
            keep_handles_in_scope(editor, function)
        order_phis(editor, function)
