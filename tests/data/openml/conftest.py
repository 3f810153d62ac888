import pytest

from tests.data.openml.replies import usual_replies
from tests.data.openml.server import serve_openml


@pytest.fixture
def replies():
    """What the server holds, by path. A test may add to it."""
    return dict(usual_replies())


@pytest.fixture
def site(replies, monkeypatch):
    with serve_openml(replies) as site:
        monkeypatch.setenv("RSCLF_OPENML_SERVER", site.api)
        yield site
