"""cluster.yaml, as far as it can be checked without AWS."""

import re
import tomllib
from pathlib import Path

import pytest
import yaml
from ray.autoscaler._private.util import prepare_config, validate_config

TOP = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def config():
    """With Ray's defaults filled in, since some of those are unsafe."""
    return prepare_config(yaml.safe_load((TOP / "cluster.yaml").read_text()))


def test_it_meets_rays_schema(config):
    validate_config(config)
    # The schema does not look inside the provider.
    assert config["provider"].keys() == {"type", "region", "cache_stopped_nodes"}


def test_only_ssh_is_open_and_a_token_is_needed(config):
    assert config["auth_mode"] == "token"
    assert "0.0.0.0" not in str(config)
    assert "security" not in str(config).lower()


def test_workers_are_spot_and_scale_from_none(config):
    types = dict(config["available_node_types"])
    assert "InstanceMarketOptions" not in types.pop(config["head_node_type"])["node_config"]
    [worker] = types.values()
    assert worker["node_config"]["InstanceMarketOptions"] == {"MarketType": "spot"}
    assert worker["min_workers"] == 0 < worker["max_workers"]


@pytest.mark.parametrize("role", ["head", "worker"])
def test_nodes_install_this_checkout_at_its_locked_versions(config, role):
    commands = " ".join(config[f"{role}_setup_commands"])
    extras = tomllib.loads((TOP / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert "uv sync --frozen" in commands
    assert "ray-wheels" not in commands
    assert set(re.findall(r"--extra (\w+)", commands)) <= extras.keys()
