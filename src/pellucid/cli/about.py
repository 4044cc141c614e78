"""What the commands say about pellucid itself."""

from pellucid.errors import printable
from pellucid.programs import find_sdk_program
from pellucid.version import VERSION

# Each module offers `main(arguments) -> int` and is imported only when it is asked for.
COMMANDS = {
    "opt": ("pellucid.cli.opt", "optimize a module; the same as pellucid-opt"),
    "pipeline": ("pellucid.cli.pipeline", "optimize the stages of one graphics pipeline together"),
    "compile": ("pellucid.cli.compile", "run dxc, glslc, glslang or slangc, and optimize in its place"),
    "serve": ("pellucid.cli.serve", "run a build with warm workers"),
    "run": ("pellucid.cli.run", "run a shader without a GPU"),
    "dap": ("pellucid.cli.dap", "let an editor step through a shader, over the Debug Adapter Protocol"),
    "check": ("pellucid.cli.check", "test that optimizing a shader keeps its results and its debug info true"),
    "reduce": ("pellucid.cli.reduce", "shrink a module for as long as it shows a bug"),
    "explain": ("pellucid.cli.explain", "write a page that shows what the optimizer did"),
    "as": ("pellucid.cli.assemble", "turn assembly text into a binary module"),
    "dis": ("pellucid.cli.disassemble", "turn a binary module into assembly text"),
    "cmake-dir": ("pellucid.cli.cmake", "print the folder of the CMake module"),
    "completion": ("pellucid.cli.completion", "print a script that completes commands in bash or zsh"),
}


def version_line() -> str:
    from pellucid.spirv import words

    build = "interpreted" if words.__file__.endswith((".py", ".pyc")) else "compiled"
    validator = find_sdk_program("spirv-val")
    validation = (
        f"spirv-val: {printable(validator)}" if validator else "spirv-val not found, so outputs are not validated"
    )
    return f"pellucid {VERSION} ({build})\n{validation}\n"
