"""What may be written over, and what stays of it."""

import os
import tempfile
from pathlib import Path

import pytest
from blendspace.core.errors import BlendSpaceError
from blendspace.core.files import check_writable, write_all, write_text

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


@pytest.fixture
def folder():
    """One that belongs to an ordinary user, as nothing is read-only to root."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        with tempfile.TemporaryDirectory() as name:
            yield Path(name)
    finally:
        os.seteuid(user)


def test_a_file_that_is_not_checked_out_keeps_itself_and_its_companions(folder):
    files = {folder / "hero.fbx": "old", folder / "hero.table.json": "old"}
    write_all(files)
    (folder / "hero.table.json").chmod(0o444)
    with pytest.raises(BlendSpaceError, match=r'hero\.table\.json": It is read-only'):
        write_all(dict.fromkeys(files, "new"))
    assert {path: path.read_text() for path in folder.iterdir()} == files


def test_a_read_only_folder_is_found_before_anything_is_written(folder):
    check_writable(folder / "new" / "out.blend")
    folder.chmod(0o555)
    with pytest.raises(BlendSpaceError, match=f'The folder "{folder}" is read-only'):
        check_writable(folder / "new" / "out.blend")


def test_a_replaced_file_keeps_its_permissions_and_a_link_lets_go_of_its_file(tmp_path):
    shared, link = tmp_path / "shared.json", tmp_path / "link.json"
    shared.touch()
    shared.chmod(0o660)
    link.symlink_to(shared)
    write_text(shared, "one")
    write_text(link, "two")
    assert (shared.stat().st_mode & 0o777, shared.read_text(), link.read_text()) == (0o660, "one", "two")


def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(BlendSpaceError, match="a device or a pipe"):
        write_text(tmp_path / "pipe", "text")
    assert (tmp_path / "pipe").is_fifo()
