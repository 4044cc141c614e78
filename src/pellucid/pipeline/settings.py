"""The table of the flags that do not name a pass. Parsing, help, completion and the docs all read it."""

from __future__ import annotations

from pellucid.hints import Final


class Setting:
    """`argument` names the flag's argument, in square brackets if it is optional, as for a pass."""

    def __init__(self, flag: str, argument: str, summary: str) -> None:
        self.flag = flag
        self.argument = argument
        self.summary = summary


# fmt: off
VALIDATOR_OPTIONS: Final = [
    Setting("--before-hlsl-legalization", "", "Lets spirv-val accept what --legalize-hlsl is meant to repair."),
    Setting("--relax-logical-pointer", "", "Lets spirv-val accept pointers in variables and as return values."),
    Setting("--relax-struct-store", "", "Lets spirv-val accept a store of another struct type with the same layout."),
    Setting("--relax-block-layout", "", "Has spirv-val check buffers as VK_KHR_relaxed_block_layout says."),
    Setting("--scalar-block-layout", "", "Has spirv-val check buffers as VK_EXT_scalar_block_layout says."),
    Setting("--workgroup-scalar-block-layout", "", "Has spirv-val accept scalar layout in Workgroup blocks."),
    Setting("--skip-block-layout", "", "Has spirv-val leave buffer layouts unchecked."),
    Setting("--uniform-buffer-standard-layout", "", "Has spirv-val accept std430 layout in uniform buffers."),
    Setting("--allow-localsizeid", "", "Lets spirv-val accept LocalSizeId, as maintenance4 does."),
    Setting("--allow-offset-texture-operand", "", "Lets spirv-val accept variable offsets, as maintenance8 does."),
    Setting("--allow-vulkan-32-bit-bitwise", "", "Lets spirv-val accept any bit width, as maintenance9 does."),
]

SETTING_GROUPS: Final = {
    "Choosing passes": [
        Setting("-O", "", "Optimizes for speed."),
        Setting("-Os", "", "Optimizes for size."),
        Setting("-Og", "", "Optimizes, but keeps each line's stop and each variable's value for the debugger."),
        Setting("--legalize-hlsl", "", "Turns what an HLSL compiler emits into legal Vulkan SPIR-V."),
        Setting("-Oconfig", "file", "Reads more flags from a file, as if they stood here. # starts a comment."),
        Setting("--passes", "name,...", "Runs passes by the names that --time-report and --remarks=json show."),
    ],
    "What passes may do": [
        Setting("--fast-math", "", "Allows float rewrites that can change the value. NoContraction still holds."),
        Setting("--preserve-bindings", "", "Keeps unused resources that have a binding."),
        Setting("--preserve-interface", "", "Keeps unused inputs and outputs."),
        Setting("--preserve-spec-constants", "", "Keeps unused specialization constants."),
        Setting("--target-env", "env", "Names the target, such as vulkan1.2. A module too new for it is refused."),
        Setting("--loop-peeling-threshold", "n", "Lets --loop-peeling add n instructions to a loop, instead of 1000."),
        Setting("--unroll-limit", "n", "Lets -O unroll any loop that grows by at most n instructions, instead of 8."),
        Setting("--max-id-bound", "n", "Raises the limit on the id bound from its default, 4194303."),
    ],
    "Debug info": [
        Setting("--debug-info", "full|lines|names|none", "Keeps all debug info, lines and calls, only names, or none."),
        Setting("--strip-source", "", "Drops embedded source text."),
        Setting("--split-debug", "file", "Writes the output without debug info, and the full module to this file."),
        Setting("--keep-function", "name", "Leaves this function unoptimized and not inlined. May be repeated."),
    ],
    "Seeing what happens": [
        Setting("--remarks", "[text|json]", "Says on standard error what was done, what was not, and why."),
        Setting("--time-report", "", "Prints each pass's time and instruction count on standard error."),
        Setting("--print-all", "", "Prints assembly on standard error before each pass and after the last."),
        Setting("--stop-after", "n", "Runs only the first n passes, as --time-report numbers them."),
    ],
    "Validation": [
        Setting("--validate", "", "Makes a missing spirv-val an error. Where it is found, it judges every output."),
        Setting("--validate-after-all", "", "Runs spirv-val after each pass too."),
        Setting("--verify-each", "", "Runs pellucid's own structural check after each pass, not only on the input."),
        Setting("--skip-validation", "", "Does not run spirv-val, nor hold the input against --target-env."),
        *VALIDATOR_OPTIONS,
    ],
}
# fmt: on

SETTINGS: Final = {setting.flag: setting for group in SETTING_GROUPS.values() for setting in group}
