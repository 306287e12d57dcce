"""Two commands on one store, a full disk, and S3 on a local server."""

import json
import time

import pytest
from moto.server import ThreadedMotoServer

import ray_fold
from ray_fold.store import leases
from ray_fold.store.store import Store
from tests.cluster.faults import record
from tests.cluster.machines import RAY_FOLD, inner, until

SEARCH = {"algorithm": "ga", "seed": 3, "workers": 1}
OPTIONS = [word for name, value in SEARCH.items() for word in (f"--{name}", value)]


@pytest.fixture
def bucket(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "testing")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
    where = f"endpoint_override=127.0.0.1:{server.get_host_and_port()[1]}&scheme=http&region=us-east-1"
    yield f"s3://folds-{time.monotonic_ns()}/results?{where}&allow_bucket_creation=true"
    server.stop()


def test_a_second_command_is_refused_only_on_the_same_run_and_only_while_the_first_lives(machine):
    store = machine.home / "results"
    first = machine.start(*RAY_FOLD, "fold", "fib13", *OPTIONS, "--name", "job", "--time", "1h")
    until((store / "checkpoints" / "job.parquet").exists, first)
    with pytest.raises(ray_fold.InputError, match="Another command is working on the run 'job'"):
        ray_fold.resume("job", store=store)
    other = ray_fold.fold("fib13", **SEARCH, epochs=20, store=store)
    inner(first).kill()
    first.communicate()
    ray_fold.fold("fib13", **SEARCH, epochs=20, name="job", store=store)
    assert record(store, "job") == record(store, other.run_id)


def test_a_full_disk_is_named_and_leaves_the_store_as_it_was(machine):
    fold = [*RAY_FOLD, "fold", "fib13", *OPTIONS, "--name", "job", "--store", "small", "--json", "--epochs"]
    machine.run("sh", "-ec", "mkdir small; mount -t tmpfs -o size=1m small small")
    first = json.loads(machine.run(*fold, 10)[0])
    machine.run("sh", "-c", "cat /dev/zero > small/filler; truncate -s -16K small/filler")
    assert "No space left on device" in machine.run(*fold, 20, status=2)[1]
    machine.run("cp", "-r", "small", "copy")
    assert ray_fold.load(machine.home / "copy").runs["energy"].to_pylist() == [first["energy"]]
    assert ray_fold.resume("job", epochs=20, workers=1, store=machine.home / "copy").epochs == 20


def test_a_ray_jobs_own_folder_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")
    monkeypatch.chdir(tmp_path)
    for doomed in ("results", tmp_path / "runtime_resources" / "working_dir_files" / "results"):
        with pytest.raises(ray_fold.InputError, match="would be lost"):
            ray_fold.fold("fib13", **SEARCH, epochs=1, store=doomed)
    assert ray_fold.fold("fib13", **SEARCH, epochs=1, store=tmp_path / "kept").epochs == 1


def test_a_run_is_extended_on_s3(bucket, tmp_path):
    ray_fold.fold("fib13", **SEARCH, epochs=10, name="job", store=bucket)
    ray_fold.resume("job", epochs=25, workers=1, store=bucket)
    ray_fold.fold("fib13", **SEARCH, epochs=25, name="job", store=tmp_path)
    assert record(bucket, "job") == record(tmp_path, "job")


def test_thermo_is_stored_on_s3(bucket):
    result = ray_fold.thermo("HPHPPHHPH", algorithm="exact", temperatures=[0.5], store=bucket)
    assert ray_fold.load(bucket).thermo["mean_energy"].to_pylist() == list(result.mean_energy)


def test_a_lease_refuses_a_rival_while_it_is_renewed_and_then_stops_its_holder(bucket, monkeypatch):
    monkeypatch.setattr(leases, "RENEWAL_SECONDS", 0.1)
    holder, rival = Store(bucket), Store(bucket)
    with holder.lock("run", "job"):
        with pytest.raises(ray_fold.InputError, match="Another command"), rival.lock("run", "job"):
            pass
        with rival.lock("run", "another"):
            pass
        # From here the holder is as good as asleep.
        [lease] = holder._leases
        monkeypatch.setattr(lease, "_write", lambda: None)
        monkeypatch.setattr(leases, "LAPSE_SECONDS", 1)
        time.sleep(0.5)
        with rival.lock("run", "job"):
            until(lambda: lease.lost)
            with pytest.raises(ray_fold.InputError, match="another has taken over"):
                holder.write("trace", "job", [])
            rival.write("trace", "job", [])
