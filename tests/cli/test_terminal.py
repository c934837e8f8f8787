import contextlib
import os
import pty
import subprocess
import sys

from armscan.cli import terminal
from armscan.core.progress import advance, log


def test_without_a_terminal_progress_is_a_few_plain_lines(capsys, monkeypatch):
    clock = iter(range(1000))
    monkeypatch.setattr(terminal, "monotonic", lambda: next(clock))
    with terminal.showing_progress():
        for done in range(41):
            advance("Training", done, 40)
        log.debug("detail")
        log.warning("few SNPs in \x1b[2Jchr1")
    assert capsys.readouterr().err.splitlines() == [
        "Training ...",
        "Training: 38%",
        "Training: 75%",
        "Training: done in 40 s",
        r"Warning: few SNPs in \x1b[2Jchr1",
    ]


def test_a_terminal_gets_a_bar_and_names_are_not_markup():
    script = """
import time
from armscan.cli.terminal import showing_progress
from armscan.core.progress import tracked
with showing_progress():
    for _ in tracked("Scanning [/bold]", range(2), 2):
        time.sleep(0.4)
"""
    screen, device = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "PYTHONIOENCODING": "utf-8"}
    shown = b""
    with subprocess.Popen([sys.executable, "-c", script], stderr=device, env=environment) as process:
        os.close(device)
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    assert "━" in shown.decode()
    assert "Scanning [/bold]: " in shown.decode().splitlines()[-1]
