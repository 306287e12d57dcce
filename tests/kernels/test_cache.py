import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import ray_fold

CALLER = """
from ray_fold.kernels.compiler import kernel
from ray_fold.kernels.callee import value

@kernel
def call():
    return value()
"""
CALLEE = """
from ray_fold.kernels.compiler import subroutine

@subroutine
def value():
    return {}
"""
PROGRAM = "from ray_fold.kernels.caller import call; print(call(), sum(call.stats.cache_hits.values()))"


def test_a_kernel_is_cached_privately_until_a_callee_in_another_file_changes(tmp_path):
    package = shutil.copytree(Path(ray_fold.__file__).parent, tmp_path / "ray_fold")
    (package / "kernels/caller.py").write_text(CALLER)
    environment = os.environ | {"RAY_FOLD_CACHE": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}

    def value_and_hits(value):
        (package / "kernels/callee.py").write_text(CALLEE.format(value))
        return subprocess.check_output(
            [sys.executable, "-c", PROGRAM], cwd=tmp_path, env=environment, text=True
        ).split()

    assert [value_and_hits(1), value_and_hits(1), value_and_hits(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
    assert stat.S_IMODE((tmp_path / "cache/kernels").stat().st_mode) == 0o700
