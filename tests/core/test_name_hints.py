import pytest
from blendspace.core.analysis.name_hints import is_gait


@pytest.mark.parametrize("name", ["Walk_With_Root_Motion", "RunWithRM", "Walking With Skin", "Walk_Without_Sword"])
def test_a_gait_with_an_export_option_is_plain(name):
    assert is_gait(name)


@pytest.mark.parametrize("name", ["Male1_B20_WalkWithBox", "Run_With_A_Rifle", "walk with torch"])
def test_a_gait_with_a_prop_is_a_style_of_its_own(name):
    assert not is_gait(name)
