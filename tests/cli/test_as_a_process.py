"""What only a real process shows: its imports, signals, pipes and terminal."""

import os
import signal
import subprocess
import sys

import pytest

DERIVE = [sys.executable, "-m", "derive"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], {"sympy", "jinja2", "mpmath", "derive.notation"}),
        (["solve", "least-squares", "--format", "json"], {"sympy", "jinja2", "derive.checker"}),
        (["check", "-"], {"jinja2", "derive.solver"}),
    ],
)
def test_a_command_imports_only_what_it_needs(words, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "derive", *words]
    done = subprocess.run(command, input="So $1 + 1 = 2$.", capture_output=True, encoding="utf-8")
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "derive.cli.main" in imported
    assert imported & unwanted == set()


def test_output_does_not_depend_on_the_hash_seed_or_the_locale():
    outputs = {
        subprocess.check_output([*DERIVE, "solve", "cobb-douglas"], env=os.environ | changes)
        for changes in (
            {"PYTHONHASHSEED": "1"},
            {"PYTHONHASHSEED": "2", "PYTHONIOENCODING": "ascii"},
        )
    }
    assert len(outputs) == 1


@posix
def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*DERIVE, "examples"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@posix
@pytest.mark.parametrize(
    "words",
    [["handout", "least-squares", "-o", "out/w.tex", "--variants", "300"], ["check", "notes"]],
)
def test_a_long_run_shows_progress_and_stops_at_ctrl_c(tmp_path, words):
    import termios

    (tmp_path / "notes").mkdir()
    for k in range(2000):
        (tmp_path / f"notes/{k}.md").write_text(f"So $$(a+{k})^2 = a^2+{2 * k}a+{k * k}$$\n\n" * 20)
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    process = subprocess.Popen(
        [*DERIVE, *words],
        cwd=tmp_path,
        stderr=terminal,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(terminal)
    assert b"%|" in os.read(screen, 4096)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(timeout=60) == 130
    rest = os.read(screen, 65536)
    os.close(screen)
    assert b"Traceback" not in rest
    assert b"derive: interrupted" in rest
    assert not (tmp_path / "out").exists()


def test_a_fault_of_ours_is_not_reported_as_a_wrong_step(cli, monkeypatch):
    monkeypatch.delenv("DERIVE_TRACEBACK")
    monkeypatch.setattr("derive.api.solving.run", lambda problem: 1 / 0)
    run = cli("solve", "best-constant")
    assert run.status == 3
    assert run.err.startswith("derive: internal error")
