import re
from pathlib import Path

from blendspace.blender_addon import api
from pytest import approx

ROOT = Path(__file__).resolve().parents[2]


def test_the_python_examples_run_and_every_public_name_is_listed():
    page, names = (ROOT / "docs" / "python.md").read_text("utf-8"), {}
    for example in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(example, names)
    assert names["baked"]["measured"] == approx({"speed": 3, "turn_rate": 20}, rel=1e-3)
    assert [name for name in api.__all__ if not re.search(rf"`(api\.)?{name}\b", page)] == []


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for link, _, anchor in re.findall(r"\]\(([^)#]*)(#([^)]*))?\)", page.read_text("utf-8")):
            target = page.parent / link if link else page
            assert target.exists(), f"{page.name}: {link}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], anchor
