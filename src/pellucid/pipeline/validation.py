"""Runs the real spirv-val, which knows the rules of each environment. Our own verifier checks only structure."""

from __future__ import annotations

from pellucid.debuginfo.opcodes import SHADER_SET_PREFIX
from pellucid.debuginfo.versions import FIRST_VERSION
from pellucid.errors import InvalidModuleError, PellucidError, UsageError
from pellucid.hints import Final
from pellucid.ir.module import DEFAULT_ID_BOUND
from pellucid.pipeline.plan import Plan
from pellucid.programs import Filter, find_sdk_program
from pellucid.spirv.words import NOT_VALID

VALIDATOR: Final = "spirv-val"


def validator_for(plan: Plan, source: bytes, by_default: bool) -> Validator | None:
    """`by_default` asks for one wherever spirv-val is installed, and not only where a flag demands it."""
    is_demanded = plan.validates or plan.validates_each_step
    if not is_demanded and (plan.trusts_input or not by_default):
        return None
    program = find_sdk_program(VALIDATOR)
    if is_demanded and not program:
        flag = "--validate" if plan.validates else "--validate-after-all"
        raise UsageError(
            f"{flag} needs spirv-val, which is neither on PATH nor in $VULKAN_SDK",
            "",
            "It comes with the Vulkan SDK, and in the package spirv-tools of apt, Homebrew and conda-forge.",
        )
    return Validator(program, plan, source) if program else None


class Validator:
    """Judges results. The input matters only for the blame, since passes and the reader mend some faults."""

    def __init__(self, program: str, plan: Plan, source: bytes) -> None:
        self._command = [program, *plan.validator_options]
        if plan.options.id_bound != DEFAULT_ID_BOUND:
            self._command += ["--max-id-bound", str(plan.options.id_bound)]
        if plan.options.target_environment:
            self._command += ["--target-env", plan.options.target_environment]
        self._plan = plan
        self._source = source
        self._final_runs = [self._start(plan.legalizes and plan.is_cut_short)]

    def check_step(self, module: bytes, description: str) -> None:
        complaint = _complaint(self._start(self._plan.legalizes), module)
        if complaint and not self._passes_under_old_name(module, self._plan.legalizes):
            raise self._blame(complaint, description, False)

    def check_outputs(self, modules: list[bytes]) -> list[str]:
        """Only these are held to the rules that legalization is there to meet. Returns warnings."""
        runs = self._final_runs
        may_be_illegal = self._plan.legalizes and self._plan.is_cut_short
        runs += [self._start(may_be_illegal) for _ in modules[1:]]
        for run, module in zip(runs, modules):
            run.feed(module)
        for run, module in zip(runs, modules):
            complaint = _complaint(run, b"")
            if complaint and not self._passes_under_old_name(module, may_be_illegal):
                error = self._blame(complaint, "the output", self._plan.legalizes)
                if self._plan.passes_on_faults and isinstance(error, InvalidModuleError):
                    return [f"spirv-val rejects what the compiler made, and so the output: {_first_line(complaint)}"]
                raise error
        return []

    def close(self) -> None:
        for run in self._final_runs:
            run.finish()

    def _passes_under_old_name(self, module: bytes, before_legalization: bool) -> bool:
        """An old spirv-val skips a debug set whose version it does not know, and has outdated rules for the first.

        So an output that names a lower version than its input is held only to what the input was.
        """
        given, written = _debug_set_of(self._source), _debug_set_of(module)
        if given == written or not given or not written:
            return False
        return not _complaint(self._start(before_legalization), module.replace(written, given, 1))

    def _blame(self, complaint: str, description: str, must_be_legal: bool) -> PellucidError:
        if self._plan.trusts_input:
            advice = "The input was not validated, so it may have had this fault already."
        else:
            of_input = _complaint(self._start(self._plan.legalizes), self._source)
            if of_input:
                advice = f"{NOT_VALID} If the device allows this, name its rules with a flag"
                advice += " such as --scalar-block-layout, or give --skip-validation."
                advice += "\nA spirv-val that is older than the compiler also rejects what it does not know yet."
                if _gist(of_input) != _gist(complaint):
                    of_input += f"\nOf {description} it says:\n{complaint}"
                return InvalidModuleError("spirv-val rejects the input", "", f"{of_input}\n{advice}")
            advice = "It accepts the input, so please report this with the input and the flags."
            if must_be_legal:
                advice = "Not every HLSL shader can be legalized. --remarks says what stood in the way."
        return PellucidError(f"spirv-val rejects {description}", "", f"{complaint}\nNothing was written. {advice}")

    def _start(self, before_legalization: bool) -> Filter:
        try:
            return Filter(self._command + (["--before-hlsl-legalization"] if before_legalization else []) + ["-"])
        except OSError as error:
            cause = f"cannot run {self._command[0]}: {error.strerror}"
            raise PellucidError(cause, "", "--skip-validation does without it.") from None


def _complaint(run: Filter, module: bytes) -> str:
    if module:
        run.feed(module)
    status, said = run.finish()
    return "" if status == 0 else said.decode("utf-8", "replace").strip() or f"It ended with status {status}."


def _debug_set_of(module: bytes) -> bytes:
    start = module.find(SHADER_SET_PREFIX.encode())
    return b"" if start < 0 else module[start : start + len(SHADER_SET_PREFIX) + len(str(FIRST_VERSION))]


def _first_line(complaint: str) -> str:
    return complaint.partition("\n")[0]


def _gist(complaint: str) -> str:
    """Its first line without the numbers, which are ids and places."""
    return "".join([letter for letter in _first_line(complaint) if not letter.isdigit()])
