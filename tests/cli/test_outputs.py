import errno
from pathlib import Path

import pytest

from tasksense.core.files import atomic_path

COMMANDS = {
    "demo": "demo -o {out}",
    "reproduce": "reproduce --quick -o {out}",
    "design": "design {table} -m 2 -o {out}",
    "plan": "plan {table} --target-error 0.1 -o {out}",
    "report": "plan {table} --target-error 0.1 --report {out}",
    "classify": "classify {model} {table} --signals -o {out}",
    "recalibrate": "recalibrate {model} {table} -o {out}",
    "c": "export {model} --to c -o {out}",
    "csv": "export {model} --to csv -o {out}",
    "onnx": "export {model} --to onnx -o {out}",
    "dmd": "export {model} --to dmd --size 12x2 -o {out}",
}


def words_of(name, trees, out):
    places = {"table": trees.table, "model": trees.model, "out": out}
    return [word.format(**places) for word in COMMANDS[name].split()]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_locked_folder_is_found_before_any_work(cli, trees, tmp_path, monkeypatch, name):
    def deny(path, *_, **__):  # permissions would not hold for a superuser
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    monkeypatch.setattr(Path, "touch", deny)
    result = cli.invoke(*words_of(name, trees, tmp_path / "new" / "mine.csv"))
    assert (result.exit_code, result.stdout) == (4, "")
    assert "mine.csv" in result.stderr
    assert "partial" not in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", COMMANDS)
def test_a_file_in_the_folders_place_is_found_before_any_work(cli, trees, tmp_path, name):
    (tmp_path / "notes").write_text("mine")
    result = cli.invoke(*words_of(name, trees, tmp_path / "notes" / "mine.csv"))
    assert (result.exit_code, result.stdout) == (2, "")
    assert "notes is a file" in result.stderr


@pytest.mark.parametrize("code", [errno.EACCES, errno.ENOSPC])
def test_a_late_failure_names_the_users_file(tmp_path, code):
    target = tmp_path / "model.npz"
    with (
        pytest.raises(OSError) as caught,
        atomic_path(target) as outer,
        atomic_path(outer) as inner,
    ):
        inner.write_text("half")
        raise OSError(code, "refused", str(inner) if code == errno.EACCES else None)
    assert (caught.value.errno, caught.value.filename) == (code, str(target))
    assert not list(tmp_path.iterdir())
