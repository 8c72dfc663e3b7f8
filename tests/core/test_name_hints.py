import pytest
from blendspace.core.analysis.name_hints import is_gait, of_other_stances


@pytest.mark.parametrize("name", ["Walk_With_Root_Motion", "RunWithRM", "Walking With Skin", "Walk_Without_Sword"])
def test_a_gait_with_an_export_option_is_plain(name):
    assert is_gait(name)


@pytest.mark.parametrize("name", ["Male1_B20_WalkWithBox", "Run_With_A_Rifle", "walk with torch"])
def test_a_gait_with_a_prop_is_a_style_of_its_own(name):
    assert not is_gait(name)


@pytest.mark.parametrize("name", ["HumanoidRun", "FastRun", "forwardrun", "runcycle", "FastRunCycle"])
def test_a_run_is_one_whatever_comes_before_it(name):
    assert is_gait(name)


@pytest.mark.parametrize("name", ["Drunk", "DRUNK", "Trunk_Swing", "Crunch", "Grunt", "Prune"])
def test_a_word_that_only_holds_run_is_none(name):
    assert not is_gait(name)


def test_gaits_that_go_with_another_idle_are_of_another_stance():
    plain = ["Hero_Idle", "Hero_Idle_Left", "Hero_Idle_Bored", "Hero_Walk", "Hero_Run_Left", "Hero_Run_Fast"]
    armed = ["Hero_RifleIdle", "Hero_RifleRun", "Hero_Walk_Rifle"]
    assert of_other_stances([*plain, *armed]) == {"Hero_RifleRun", "Hero_Walk_Rifle"}
    assert not of_other_stances(plain)
    assert not of_other_stances(["Idle", "Standard Idle", "Standard Walk", "Walking"])
    assert not of_other_stances(["Hero_Idle", *armed])
