"""Shapes and memory from a PyTorch that Stint was not built for. Only scripts/matrix runs it."""

from pathlib import Path

from hooked import ask, record

CODE = "import torch; torch.ones(2, 3) @ torch.ones(3, 250)"


def test_shapes_cost_one_build_and_operators_do_without_it(tmp_path: Path) -> None:
    wanted = {"STINT_OP_INFO": "1", "STINT_MEMORY_EVENTS": "1", "XDG_CACHE_HOME": str(tmp_path)}
    assert "need a C++ compiler" in record(tmp_path, "--torch", "-c", CODE, CXX="./missing",
                                           **wanted).stderr
    assert "aten::mm" in [row["name"] for row in ask("report", tmp_path / "run.stint")["scopes"]]

    for is_first in (True, False):
        result = record(tmp_path, "--torch", "-c", CODE, **wanted)
        assert ("stint: compiling" in result.stderr) == is_first
        report = ask("report", tmp_path / "run.stint")
        shapes = {row["op_type"]: row["input_shapes"] for row in report["shapes"]}
        assert shapes["aten::mm"] == "[2, 3], [3, 250]"
        assert report["memory"][0]["allocated_bytes"] >= 4 * (2 * 3 + 3 * 250 + 2 * 250)
