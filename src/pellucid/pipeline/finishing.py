"""What is done to the code just before it is written, whichever passes ran. After this the code is final."""

from __future__ import annotations

from pellucid.editing.editor import Editor
from pellucid.passes.portable.indices import respell_negative_indices
from pellucid.passes.portable.phi_order import order_phis


def finish_code(editor: Editor) -> None:
    respell_negative_indices(editor)
    order_phis(editor)
