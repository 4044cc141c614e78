"""A new loop whose body is made of iterations of old ones."""

from __future__ import annotations

from pellucid.analysis.loops import Loop
from pellucid.editing.cloning import Cloner
from pellucid.editing.edges import add_block, gather, incoming_values, jump, set_incoming, set_merge
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Block, Instruction
from pellucid.passes.loops.iterations import Iteration


class Frame:
    def __init__(self, editor: Editor, preheader: Block) -> None:
        """The new loop takes the place of the one that `preheader` leads to."""
        self._editor = editor
        self._preheader = preheader
        self.header = add_block(editor, preheader.function)
        self._end = add_block(editor, preheader.function)
        self.phis: dict[Loop, list[Instruction]] = {}
        self._carried: dict[Loop, list[Instruction]] = {}  # What the next iteration of each old loop starts from.

    def carry(self, loop: Loop, preheader: Block) -> None:
        """Gives the new header a phi for each of the old header's."""
        editor = self._editor
        starts = incoming_values(editor, loop.header, preheader)
        if not self.header.predecessors:
            jump(editor, self._preheader, self.header)
            jump(editor, self.header, self._end)
        phis: list[Instruction] = []
        for index, old in enumerate(loop.header.phis()):
            phis.append(editor.derive(editor.add_phi(self.header, old.type, [starts[index]]), [old]))
        self.phis[loop] = self._carried[loop] = phis

    def append(self, iteration: Iteration) -> Cloner:
        editor = self._editor
        header = iteration.loop.header
        others = list(header.predecessors)
        jump(editor, self._end, header)
        set_incoming(editor, header, self._end, self._carried[iteration.loop])
        cloner = iteration.copy_after(editor, self._end)
        self._end = gather(editor, header, [source for source in header.predecessors if source not in others])
        self._carried[iteration.loop] = incoming_values(editor, header, self._end)
        return cloner

    def close(self, merge: Block, control: int) -> None:
        editor = self._editor
        jump(editor, self._end, self.header)
        for loop, phis in self.phis.items():
            for index, phi in enumerate(phis):
                editor.set_operand(phi, 1, self._carried[loop][index])
        set_merge(editor, self.header, merge, self._end, [editor.module.literal(control)])
