import pytest

# Helpers that assert should explain their failures as tests do.
pytest.register_assert_rewrite("support")
