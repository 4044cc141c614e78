import signal

import pytest

# Helpers that assert should explain their failures as tests do.
pytest.register_assert_rewrite("support")

# A shell starts a background job with SIGINT ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_sessionstart() -> None:
    from support.tools import prefer_own_validator

    prefer_own_validator()
