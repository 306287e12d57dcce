"""The manual's links lead somewhere, and its examples run as they stand."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import doc_inputs

ROOT = Path(__file__).parents[1]
PAGES = {
    str(page.relative_to(ROOT)): page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "records/README.md"]
}
EXAMPLE = re.compile(r"^\$ (?P<command>.*?)$|^```python\n(?P<program>.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@pytest.mark.manual
@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if EXAMPLE.search(text)])
def test_examples_run_in_order_with_the_installed_command(page, tmp_path):
    for folder in ("examples", "sweeps", "records"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    doc_inputs.write(tmp_path)
    steps = [
        example["program"] or f"__import__('subprocess').run({example['command']!r}, shell=True, check=True)"
        for example in EXAMPLE.finditer(PAGES[page])
    ]
    (tmp_path / "page.py").write_text("\n".join(steps), encoding="utf-8")
    # One core keeps the examples from starting Ray, which has tests of its own.
    settings = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "LOKY_MAX_CPU_COUNT": "1"}
    outcome = subprocess.run(
        [sys.executable, "page.py"], cwd=tmp_path, env=os.environ | settings, capture_output=True, text=True
    )
    assert outcome.returncode == 0, outcome.stderr
    assert "Warning" not in outcome.stderr
