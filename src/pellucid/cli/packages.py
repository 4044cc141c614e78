"""Imports the packages that each run needs, which takes a tenth off its start-up.

Compiled code makes a package that it imports by name itself. For the mere parent of a module, Python searches the disk.
"""

# ruff: noqa: F401
import pellucid.analysis
import pellucid.binary
import pellucid.debuginfo
import pellucid.editing
import pellucid.ir
import pellucid.passes
import pellucid.passes.calls
import pellucid.passes.control
import pellucid.passes.loops
import pellucid.passes.memory
import pellucid.passes.module
import pellucid.passes.scalar
import pellucid.passes.scalar.rules
import pellucid.pipeline
import pellucid.portable
import pellucid.semantics
import pellucid.spirv
