import os
import subprocess
import sys


def test_piped_output_and_errors_are_utf8_under_a_code_page_that_cannot_spell_them():
    def run(*arguments):
        command = [sys.executable, "-m", "retinatriage", *arguments]
        return subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp437"}, capture_output=True)

    assert "kg/m²".encode() in run("assess", "--help").stdout
    assert "Ω李".encode() in run("assess", "--model", "Ω李").stderr
