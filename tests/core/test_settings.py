import msgspec
import numpy as np
import pytest

from portfolio.core.errors import InputError
from portfolio.core.settings import Settings
from portfolio.storage.schema import StoredSettings


@pytest.mark.parametrize("name", ["seed", "effort"])
def test_none_is_refused_where_a_record_needs_a_number(name):
    with pytest.raises(InputError, match=f"--{name} must be a number, not None"):
        Settings(**{name: None})


@pytest.mark.parametrize("combine", [0, np.False_])
def test_any_false_value_of_combine_can_be_stored(combine):
    essentials = Settings(combine=combine).essentials()
    assert msgspec.convert(essentials, StoredSettings).combine is False
