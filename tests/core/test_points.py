import pytest
from blendspace.core import BlendSpaceError
from blendspace.core.analysis.axes import Axis
from blendspace.core.formats.points import parse_grid, parse_point, read_points

AXES = [Axis("speed"), Axis("turn_rate")]


def read(tmp_path, data):
    (tmp_path / "points.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_points(tmp_path / "points.csv", AXES)


@pytest.mark.parametrize(
    "data",
    [
        "speed,turn_rate\n2.5,-20\n",
        "\ufeffSpeed ; Turn Rate\r\n\r\n2,5 ; -20\r\n;\r\n",
        "sep=;\nMy points\n# A comment\nturn_rate (\u00b0/s);speed [m/s]\n\u221220;2,5",
        "speed\tturn_rate\r2.5\t-2e1\r".encode("utf-16"),
        "```csv\nspeed,turn_rate\n\uff12\uff0e\uff15,\uff0d20\n```\n",
        "speed;turn_rate\n2,5 m/s;-20\u00b0/s\n",
        "speed,Remarks,turn_rate\n2.5,for the chase,-20\n",
        'speed,turn_rate,weight:Walk,duration,\n"2,5",-20,1,0.8,\n',
    ],
)
def test_points_read_the_same_however_they_were_saved(tmp_path, data):
    assert read(tmp_path, data) == ([{"speed": 2.5, "turn_rate": -20}], [""])


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("2.5,20\n", "no header"),
        ("speed,turn_rate\n", "no points"),
        ("speed,turn_rate\n2,5,20\n", "line 2 has a value with no heading"),
        ("speed,turn_rate\n2.5\n", "line 2: turn_rate is empty"),
        ("speed,turn_rate\n2.5,NaN\n", "finite number"),
        ("speed,turn_rate\n#DIV/0!,1\n2,1\n", "line 2: speed must be a finite number"),
        ("speed,turn\n2.5,1\n", 'column "turn"'),
        ("speed,turn\n2.5,20\u00b0/s\n", 'column "turn"'),
        ("speed,turn_rate\n9 km/h,0\n", "the axis is in m/s"),
        ("speed (km/h),turn_rate\n9,0\n", "is in m/s"),
        ("name,speed\nJog,2\nTotal,2\n", "line 3 looks like a sum"),
        ("speed,Speed\n1,2\n", "two columns"),
        (b"PK\x03\x04\x00\x00", "not a list of points"),
    ],
)
def test_a_doubtful_list_is_refused_by_cause(tmp_path, data, words):
    with pytest.raises(BlendSpaceError, match=words):
        read(tmp_path, data)


def test_typed_requests():
    assert parse_point(" speed = 2.5, manual:a b=-1 ") == {"speed": 2.5, "manual:a b": -1}
    assert parse_grid("5 X 3") == [5, 3]
    for bad in ("speed", "speed=1,speed=2", "speed=1_0", "speed=1e999", ""):
        with pytest.raises(BlendSpaceError):
            parse_point(bad)
