import pytest

from tests.cluster.machines import Machine, permitted


@pytest.fixture(scope="session")
def namespaces():
    if not permitted():
        pytest.skip("needs unshare, nsenter and ip, and the right to make namespaces")


@pytest.fixture
def machine(namespaces, tmp_path):
    """One with loopback alone."""
    with Machine(tmp_path) as alone:
        yield alone
