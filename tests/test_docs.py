"""The manual's links lead somewhere, and its examples that need no files of the reader's own run as they stand."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import joblib
import pytest
from click.testing import CliRunner

from ray_fold.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "records/README.md"]
RUNNABLE = ["README.md", "docs/folding.md", "docs/thermodynamics.md", "docs/store.md"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files_and_headings(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@pytest.mark.parametrize("page", RUNNABLE)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 1)
    text = (ROOT / page).read_text()
    commands = re.findall(r"^\$ (?:echo (\S+) \| )?ray-fold (.*)", text, re.MULTILINE)
    programs = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert commands or programs
    for piped, words in commands:
        if piped:
            subprocess.run([sys.executable, "-m", "ray_fold", *shlex.split(words)], input=piped, text=True, check=True)
            continue
        outcome = CliRunner().invoke(main, shlex.split(words), catch_exceptions=False)
        assert outcome.exit_code == 0, outcome.stderr
    for program in programs:
        exec(program, {})
