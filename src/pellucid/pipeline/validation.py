"""Runs the real spirv-val, which knows the rules of each environment. Our own verifier checks only structure."""

from __future__ import annotations

import shutil
import subprocess

from pellucid.errors import InvalidModuleError, PellucidError, UsageError
from pellucid.pipeline.plan import Plan
from pellucid.spirv.words import NOT_VALID


class Validator:
    def __init__(self, plan: Plan) -> None:
        program = shutil.which("spirv-val")
        if program is None:
            raise UsageError(
                f"{'--validate' if plan.validates else '--validate-after-all'} needs spirv-val, which is not on PATH",
                "",
                "It comes with the Vulkan SDK, and in the package spirv-tools of apt, Homebrew and conda-forge.",
            )
        self._command = [program, "--max-id-bound", str(plan.options.id_bound), *plan.validator_options]
        if plan.options.target_environment:
            self._command += ["--target-env", plan.options.target_environment]
        self._plan = plan

    def check_input(self, module: bytes) -> None:
        complaint = "" if self._plan.trusts_input else self._complaint(module, self._plan.legalizes)
        if complaint:
            raise InvalidModuleError("spirv-val rejects the input", "", f"{complaint}\n{NOT_VALID}")

    def check_result(self, module: bytes, description: str, is_final: bool) -> None:
        """Only a final result is held to the rules that legalization is there to meet."""
        complaint = self._complaint(module, self._plan.legalizes and not is_final)
        if not complaint:
            return
        if self._plan.trusts_input:
            advice = "The input was not validated, so it may have had this fault already."
        elif self._plan.legalizes and is_final:
            advice = "Not every HLSL shader can be legalized. --remarks says what stood in the way."
        else:
            advice = "It accepts the input, so please report this with the input and the flags."
        raise PellucidError(f"spirv-val rejects {description}", "", f"{complaint}\nNothing was written. {advice}")

    def _complaint(self, module: bytes, before_legalization: bool) -> str:
        command = self._command + (["--before-hlsl-legalization"] if before_legalization else []) + ["-"]
        try:
            result = subprocess.run(command, input=module, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        except OSError as error:
            raise PellucidError(f"cannot run {command[0]}: {error.strerror}") from None
        if result.returncode == 0:
            return ""
        return result.stdout.decode(errors="replace").strip() or f"It ended with status {result.returncode}."
