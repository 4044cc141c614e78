"""Runs a plan in a process that lives on afterwards, and that may have other threads."""

import gc
import os
import threading
from collections.abc import Callable

from pellucid.errors import InvalidModuleError, UnsupportedError
from pellucid.pipeline.plan import Plan
from pellucid.pipeline.runner import Outcome, run_for_user

# The collector's switch belongs to the whole process, so calls take turns. Under the interpreter's
# own lock they would gain nothing by overlapping.
_turn = threading.RLock()
if hasattr(os, "register_at_fork"):
    # A child forked in the middle of a call would inherit the lock taken and the collector off.
    os.register_at_fork(before=_turn.acquire, after_in_parent=_turn.release, after_in_child=_turn.release)


class Product:
    """What is left of a run once the IR is gone."""

    def __init__(self, outcome: Outcome, plan: Plan, name: str) -> None:
        self.modules = outcome.modules
        self.report = outcome.report(plan, name)


def run_hosted(data: bytes, plan: Plan, name: str) -> Product:
    """`name` is what remarks call the input. The IR is freed before this returns."""
    return run_paused(lambda: [run_for_user(data, plan)], plan, [name])[0]


def run_paused(job: Callable[[], list[Outcome]], plan: Plan, names: list[str]) -> list[Product]:
    """The same for a job on any number of modules."""
    with _turn:
        was_enabled = gc.isenabled()
        try:
            # The IR is full of cycles and stays alive to the end: collecting meanwhile only doubles the time.
            gc.disable()
            return [Product(outcome, plan, name) for outcome, name in zip(job(), names)]
        except (InvalidModuleError, UnsupportedError) as error:
            _release_frames(error)
            raise
        finally:
            try:
                # All of the IR is still in the youngest generation, so the size of the host's heap costs nothing.
                gc.collect(0)
            finally:
                if was_enabled:
                    gc.enable()


def _release_frames(error: BaseException) -> None:
    """The frames of a traceback would keep the IR alive through the collection that is meant to free it."""
    import traceback

    traceback.clear_frames(error.__traceback__)
    error.__cause__ = error.__context__ = None
