"""The wheel, installed outside the checkout. Its libraries are borrowed from this Python, so nothing is downloaded."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import retinatriage

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def as_git_url(folder):
    if not shutil.which("git"):
        pytest.skip("needs git")
    git = ["git", f"--git-dir={folder}", f"--work-tree={ROOT}", "-c", "user.name=Test", "-c", "user.email=test@invalid"]
    run(*git, "init", cwd=ROOT)
    run(*git, "add", "pyproject.toml", "README.md", ".gitignore", "docs", "engine", "gui", "resources", cwd=ROOT)
    run(*git, "commit", "--no-gpg-sign", "--message", "As the work tree stands", cwd=ROOT)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [as_wheel, as_git_url])
def test_the_installed_package_assesses_and_draws_outside_the_checkout(source, tmp_path):
    target = tmp_path / "Clínica Norte"
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
    run(*pip, "--target", target, source(tmp_path / "source"))
    # -S keeps out the editable install, which would make up for a missing file.
    python = [sys.executable, "-S", "-B"]
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(target), sysconfig.get_path("purelib")])}
    assess = ["assess", "diabetes_years=12", "hba1c=8", "--json", "--report", "report.pdf"]
    said = json.loads(run(*python, "-m", "retinatriage", *assess, env=env, cwd=tmp_path))
    assert said["outcomes"]["any_dr"]["risk"] == retinatriage.assess(diabetes_years=12, hba1c=8).outcomes["any_dr"].risk
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
    assert (target / "retinatriage_gui" / "app.py").exists()
    find_manual = "from retinatriage_resources import manual_folder; print(manual_folder().name)"
    assert run(*python, "-c", find_manual, env=env, cwd=tmp_path).strip() == "manual"
    assert (target / "retinatriage_resources" / "manual" / "images" / "assess.png").exists()
    assert any(target.glob("*/retinatriage*")), "the command is missing"
