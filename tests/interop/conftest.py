import pytest

from hemacast.settings import Settings
from tests.support.in_process import App


@pytest.fixture(scope="package")
def shared_app(tmp_path_factory):
    """A new installation, for tests that neither change its set-up nor count its predictions."""
    app = App(
        Settings(data_dir=tmp_path_factory.mktemp("data"), database_url=None, broker_url=None)
    )
    yield app
    app.database.close()
