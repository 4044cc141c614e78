"""Finds and runs other programs. Importing `subprocess` and `shutil` would double the time of a small run."""

import os
import sys

_SUFFIX = ".exe" if sys.platform == "win32" else ""


def find_sdk_program(name: str) -> str:
    """Looks on PATH and then in the Vulkan SDK. Gives "" if it is in neither."""
    folders = os.environ.get("PATH", os.defpath).split(os.pathsep)
    if sdk := os.environ.get("VULKAN_SDK"):
        folders += [os.path.join(sdk, "bin"), os.path.join(sdk, "Bin")]
    # An empty entry would mean the current folder, whose files are input and not tools.
    for path in [os.path.join(folder, name + _SUFFIX) for folder in folders if folder]:
        if os.access(path, os.X_OK) and os.path.isfile(path):
            return path
    return ""


class Filter:
    """A program that reads all of its standard input and then answers. It loads while the caller works."""

    def __init__(self, command: list[str]) -> None:
        its_input, to_it = os.pipe()
        from_it, its_output = os.pipe()
        self._input = open(to_it, "wb")  # noqa: SIM115
        self._output = open(from_it, "rb")  # noqa: SIM115
        self._status: int | None = None
        try:
            if sys.platform == "win32":
                import subprocess

                self._process = subprocess.Popen(command, stdin=its_input, stdout=its_output, stderr=its_output)
            else:
                streams = [(its_input, 0), (its_output, 1), (its_output, 2)]
                actions = [(os.POSIX_SPAWN_DUP2, ours, theirs) for ours, theirs in streams]
                self._process = os.posix_spawn(command[0], command, os.environ, file_actions=actions)
        except OSError:
            self._input.close()
            self._output.close()
            raise
        finally:
            os.close(its_input)
            os.close(its_output)

    def feed(self, data: bytes) -> None:
        try:
            with self._input:
                self._input.write(data)
        except BrokenPipeError:
            pass  # It has ended early, and its answer says why.

    def finish(self) -> tuple[int, bytes]:
        """Its exit status, and all that it printed. A program that was never fed gets no input."""
        if self._status is not None:
            return self._status, b""
        self._input.close()
        with self._output:
            answer = self._output.read()
        if sys.platform == "win32":
            self._status = self._process.wait()
        else:
            try:
                self._status = os.waitstatus_to_exitcode(os.waitpid(self._process, 0)[1])
            except ChildProcessError:  # The host ignores SIGCHLD, so only the answer is left to go by.
                self._status = 1 if answer else 0
        return self._status, answer
