import json

from blendspace.blender_addon import api
from blendspace.core import SOLVERS


def test_check_compares_solvers_on_request_and_leaves_the_space_alone(tmp_path):
    space = api.find_space("Pivot", api.add_demo())
    assert "solvers" not in api.check(space, grid=[2])
    result = json.loads(json.dumps(api.check(space, grid=[2], compare=True, report=tmp_path / "page.html")))
    assert [row["solver"] for row in result["solvers"]] == list(SOLVERS)
    assert "gradient_band" in (tmp_path / "page.html").read_text("utf-8")
    assert space.solver == "projected"
