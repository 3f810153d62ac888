import pytest

from rsclf.data import network
from rsclf.data.load import load_dataset
from rsclf.errors import InputError


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(network, "RETRY", network.RETRY.new(backoff_factor=0))


@pytest.fixture
def read(tmp_path):
    """Save the content as a file, and load it."""

    def read(content, name="data.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_dataset(name, **options)

    return read


@pytest.fixture
def refusal(read):
    """Return the message with which a file is refused."""

    def refusal(*args, **options):
        with pytest.raises(InputError) as error:
            read(*args, **options)
        return str(error.value)

    return refusal
