import itertools

import pytest
from blendspace.core import BlendSpaceError
from blendspace.core.formats.text import decode, read_text

WESTERN = ["é", "Été", "Zürich's", "\u201cbest\u201d", "20°/s", "€", "½", "Ærø", "\u2013", "µ", "ß"]
OTHERS = ["走る", "مشى", "🙂", "Бег", "腕.L", "걷기", "\u2212"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_short_names_are_read_as_they_were_saved(encoding):
    for pair in itertools.combinations(WESTERN + OTHERS * (encoding != "cp1252"), 2):
        text = "name,speed\n{},1\n{},2\n".format(*pair)
        assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("declared", "name"), [("windows-1251", "Бег"), ("shift_jis", "走る"), ("windows-1252", "Été")]
)
def test_a_declared_encoding_counts_unless_the_file_was_saved_again_as_unicode(declared, name):
    text = f'<?xml version="1.0" encoding="{declared}"?><Example AName="{name}"/>'
    assert [decode(text.encode(encoding)) for encoding in (declared, "utf-8", "utf-16")] == [text] * 3


def test_any_bytes_give_text_or_a_message(tmp_path):
    assert [decode(b""), decode(b"speed,\x81")] == ["", "speed,\x81"]
    (tmp_path / "points.xlsx").write_bytes(b"PK\3\4\0\0" + bytes(range(256)))
    with pytest.raises(BlendSpaceError, match="Save it as CSV"):
        read_text(tmp_path / "points.xlsx", "a list of points", "CSV")
