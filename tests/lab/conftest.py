import pytest
from browser import SERVE, serving


@pytest.fixture(scope="package")
def url():
    """The default dashboard. Looking ahead would take the cores that the tests need."""
    with serving(*SERVE, "--no-ahead") as port:
        yield f"http://127.0.0.1:{port}/"
