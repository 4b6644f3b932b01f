"""Standing in for nerfacc: in one process, in a tree of them, and in an environment."""

import importlib
import importlib.metadata
import os
import subprocess
import sys
import venv
from pathlib import Path

import marchkit_torch
import pytest
from marchkit_torch import __main__ as command_line
from marchkit_torch import nerfacc05
from support import full_grid, one_ray

# A submodule comes first, before anything has imported its package.
PROBE = """
from nerfacc.grid import ray_aabb_intersect
import importlib.metadata, nerfacc
print(ray_aabb_intersect.__module__.split(".")[0], nerfacc.__version__, importlib.metadata.version("nerfacc"))
"""


@pytest.fixture
def one_process(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("PYTHONPATH", os.environ.get("PYTHONPATH", ""))
    yield
    for name in [name for name in sys.modules if name.split(".")[0] == "nerfacc"]:
        del sys.modules[name]


@pytest.fixture
def real_nerfacc(tmp_path):
    folder = tmp_path / "real"
    for name, text in [
        ("nerfacc/__init__.py", "real = True"),
        ("nerfacc-0.4.dist-info/METADATA", "Name: nerfacc\nVersion: 0.4"),
    ]:
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(text)
    return folder


def with_path(folder):
    return {
        **os.environ,
        "PYTHONPATH": os.pathsep.join([str(folder), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]),
    }


@pytest.mark.parametrize("version", ["0.3", "0.3.3", "0.3.5", "0.5", "0.5.2", "0.5.3"])
def test_in_this_process(one_process, version):
    is_old = version.startswith("0.3")
    package = marchkit_torch.install_as_nerfacc(version)
    assert importlib.import_module("nerfacc") is package is marchkit_torch.install_as_nerfacc(version)
    assert package.__version__.startswith(version) and nerfacc05.__version__ == "0.5.3"
    assert importlib.metadata.version("nerfacc") == package.__version__ == package.version.__version__
    old = "cdf contraction grid intersection losses pack ray_marching vol_rendering"
    new = "cameras data_specs estimators.occ_grid estimators.prop_net losses pack pdf scan volrend"
    for path in (old if is_old else new).split():
        assert importlib.import_module(f"nerfacc.{path}") is sys.modules[f"{package.__name__}.{path}"]
    if not is_old:
        grid = full_grid()
        for module in (package, package.grid, importlib.import_module("nerfacc.grid")):
            assert len(module.traverse_grids(*one_ray(), grid.binaries, grid.aabbs)) == (
                2 if version == "0.5.2" else 3
            )
    with pytest.raises(RuntimeError, match="another nerfacc"):
        marchkit_torch.install_as_nerfacc("0.5" if is_old else "0.3")
    with pytest.raises(ValueError, match="version must be"):
        marchkit_torch.install_as_nerfacc("0.4")


def test_in_a_spawned_worker_before_a_real_one(tmp_path, real_nerfacc):
    (tmp_path / "main.py").write_text(f"""
import marchkit_torch, torch

def probe(_):
    exec({PROBE!r}, {{}})

if __name__ == "__main__":
    marchkit_torch.install_as_nerfacc("0.5.2")
    options = dict(num_workers=1, worker_init_fn=probe, multiprocessing_context="spawn")
    list(torch.utils.data.DataLoader([0], **options))
""")
    output = subprocess.check_output(
        [sys.executable, tmp_path / "main.py"], env=with_path(real_nerfacc), text=True
    )
    assert output.split() == ["marchkit_torch", "0.5.2", "0.5.2"]


def test_for_a_command_and_what_it_starts(real_nerfacc):
    parent = f"import subprocess, sys; subprocess.check_call([sys.executable, '-c', {PROBE!r}]); sys.exit(7)"
    command = [sys.executable, "-m", "marchkit_torch", "alias", "0.5.3", "--", sys.executable, "-c", parent]
    done = subprocess.run(command, env=with_path(real_nerfacc), capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (7, ["marchkit_torch", "0.5.3", "0.5.3"])
    assert "nerfacc 0.5.3 is marchkit_torch" in done.stderr


@pytest.mark.skipif(importlib.util.find_spec("nerfacc") is not None, reason="this environment has a nerfacc")
def test_for_an_environment(tmp_path):
    venv.create(tmp_path, symlinks=os.name != "nt")
    python = tmp_path / ("Scripts" if os.name == "nt" else "bin") / "python"

    def run(*arguments):
        return subprocess.run([python, *arguments], capture_output=True, text=True, cwd=tmp_path)

    packages = Path(run("-c", "import sysconfig; print(sysconfig.get_path('purelib'))").stdout.strip())
    (packages / "outer.pth").write_text("\n".join(sys.path))
    said = run("-m", "marchkit_torch", "alias", "0.5.2").stdout
    assert f"Wrote {packages / 'nerfacc'}" in said and "--undo" in said
    assert run("-c", PROBE).stdout.split() == ["marchkit_torch", "0.5.2", "0.5.2"]
    assert run("-m", "pip", "install", "--no-index", "--no-deps", "nerfacc==0.5.2").returncode == 0
    assert run("-m", "pip", "uninstall", "--yes", "nerfacc").returncode == 0
    assert not list(packages.glob("nerfacc*"))


def test_changing_the_version_and_undoing(tmp_path, capsys):
    def alias(argument):
        assert command_line.main(["alias", argument, "--target", str(tmp_path)]) == 0
        return sorted(path.name for path in tmp_path.iterdir())

    (tmp_path / "nerfacc_extras").mkdir()
    assert alias("0.3.3") == ["nerfacc", "nerfacc-0.3.3.dist-info", "nerfacc_extras"]
    assert alias("0.5.3") == ["nerfacc", "nerfacc-0.5.3.dist-info", "nerfacc_extras"]
    assert alias("--undo") == ["nerfacc_extras"] and "Removed" in capsys.readouterr().out
    assert alias("--undo") == ["nerfacc_extras"] and "no alias" in capsys.readouterr().out


def test_a_real_nerfacc_is_never_overwritten(tmp_path, real_nerfacc, monkeypatch, capsys):
    before = sorted(tmp_path.rglob("*"))
    monkeypatch.syspath_prepend(real_nerfacc)
    monkeypatch.setattr(command_line.sysconfig, "get_path", lambda _: tmp_path / "packages")
    for arguments in (
        ["0.5.3"],
        ["0.5.3", "--target", str(real_nerfacc)],
        ["--undo", "--target", str(real_nerfacc)],
    ):
        assert command_line.main(["alias", *arguments]) == 1
        assert f"{real_nerfacc / 'nerfacc'} belongs to a real nerfacc" in capsys.readouterr().err
        assert (
            sorted(tmp_path.rglob("*")) == before
            and (real_nerfacc / "nerfacc/__init__.py").read_text() == "real = True"
        )


@pytest.mark.parametrize(
    "arguments", [[], ["alias"], ["alias", "0.4"], ["alias", "0.5.3", "--undo"], ["alias", "0.5.3", "--"]]
)
def test_a_wrong_command_line(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        command_line.main(arguments)
    assert "usage:" in capsys.readouterr().err
