"""What may be written over, and what stays of it."""

import os
import shutil
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from blendspace.core.base.errors import BlendSpaceError
from blendspace.core.base.files import check_writable, replace_all, write_text
from blendspace.core.base.outputs import RECORD, Claim, Origin

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
HERO, ORC = Origin(("hero",)), Origin(("orc",))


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


def write(files, origin=HERO, force=False):
    Claim(list(files), origin, force).write(files)


def texts(folder):
    return {path: path.read_text() for path in folder.iterdir()}


@posix
def test_a_file_that_is_not_checked_out_keeps_itself_and_its_companions(folder):
    files = {folder / "hero.fbx": "old", folder / "hero.table.json": "old"}
    write(files)
    before = texts(folder)
    (folder / "hero.table.json").chmod(0o444)
    with pytest.raises(BlendSpaceError, match=r'hero\.table\.json": It is read-only'):
        write(dict.fromkeys(files, "new"), force=True)
    assert texts(folder) == before


@posix
def test_a_record_that_is_not_checked_out_stops_nothing(folder):
    for text in ("one", "two", "three"):
        write({folder / "table": text})
        (folder / RECORD).chmod(0o444)
    assert (folder / "table").read_text() == "three"


@posix
def test_a_read_only_folder_is_found_before_anything_is_written(folder):
    check_writable(folder / "new" / "out.blend")
    folder.chmod(0o555)
    with pytest.raises(BlendSpaceError, match=f'The folder "{folder}" is read-only'):
        check_writable(folder / "new" / "out.blend")


@posix
def test_a_replaced_file_keeps_its_permissions_and_a_link_lets_go_of_its_file(tmp_path):
    shared, link = tmp_path / "shared.json", tmp_path / "link.json"
    shared.touch()
    shared.chmod(0o660)
    link.symlink_to(shared)
    write_text(shared, "one")
    write_text(link, "two")
    assert (shared.stat().st_mode & 0o777, shared.read_text(), link.read_text()) == (0o660, "one", "two")


@posix
def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for attempt in (write_text, lambda path, text: write({path: text})):
        with pytest.raises(BlendSpaceError, match="a device or a pipe"):
            attempt(tmp_path / "pipe", "text")
    assert (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("held", ["first", "middle", "last"])
def test_if_a_program_holds_one_file_all_stay_as_they_were(tmp_path, monkeypatch, held):
    replace_all({tmp_path / name: "old" for name in ("first", "middle", "removed", "last")})
    before, replace = texts(tmp_path), os.replace

    def as_on_windows(source, target):
        if Path(target).name == held:
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    new = {"first": "new", "middle": "new", "removed": None, "folder/added": "new", "last": "new"}
    with pytest.raises(BlendSpaceError, match=f'{held}": Access is denied. Close the program'):
        replace_all({tmp_path / name: text for name, text in new.items()})
    assert texts(tmp_path) == before


def test_an_output_is_still_ours_in_another_place_and_with_other_line_ends(tmp_path):
    def export(project, text):
        write({project / "game" / "table": text}, Origin(("table",), [[project / "hero.blend"]]))

    export(tmp_path / "mine", "one\ntwo\n")
    shutil.move(tmp_path / "mine", tmp_path / "yours")
    (tmp_path / "yours" / "game" / "table").write_bytes(b"one\r\ntwo\r\n")
    export(tmp_path / "yours", "three")
    assert (tmp_path / "yours" / "game" / "table").read_text() == "three"


@pytest.mark.parametrize("record", [b"", b"[]", b"\xff{", b'{"version": 1, "files": {"a": 3}}', b'{"version": 9}'])
def test_a_damaged_record_protects_every_file(tmp_path, record):
    write({tmp_path / "a": "old"})
    (tmp_path / RECORD).write_bytes(record)
    with pytest.raises(BlendSpaceError, match="no record"):
        write({tmp_path / "a": "new"})
    write({tmp_path / "a": "new"}, force=True)
    write({tmp_path / "a": "newer"})


def test_forcing_one_file_lets_go_of_its_untouched_companions_only(tmp_path):
    model, table = tmp_path / "a.glb", tmp_path / "a.json"
    write({model: "orc", table: "orc's table"}, ORC)
    write({model: "hero", table: "hero's table"}, HERO, force=[model])
    table.write_text("edited")
    with pytest.raises(BlendSpaceError, match=r'a\.json" has been changed'):
        write({model: "orc", table: "orc's table"}, ORC, force=[model])
    assert (model.read_text(), table.read_text()) == ("hero", "edited")


def test_of_writers_at_once_one_gets_a_shared_file_and_each_gets_its_own(tmp_path):
    claimed = threading.Barrier(8)

    def race(number):
        shared, own = tmp_path / "shared", tmp_path / str(number)
        claims = [Claim([path], HERO, force=True) for path in (own, shared)]
        claimed.wait()
        claims[0].write({own: f"own {number}"})
        try:
            claims[1].write({shared: str(number)})
        except BlendSpaceError as error:
            assert "while this one was at work" in str(error)
            return None
        return str(number)

    with ThreadPoolExecutor(8) as threads:
        winners = list(filter(None, threads.map(race, range(8))))
    assert winners == [(tmp_path / "shared").read_text()]
    write({tmp_path / str(number): "again" for number in range(8)})
    assert len(list(tmp_path.iterdir())) == 10


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("moves", range(5))
def test_a_writer_that_is_killed_at_any_point_knows_its_files_the_next_time(tmp_path, moves):
    def export(text):
        write({tmp_path / "a": text, tmp_path / "b": text})
        with Claim([tmp_path / "c"], HERO).writing(tmp_path / "c"):
            write_text(tmp_path / "c", text)

    export("one")
    if not (child := os.fork()):
        left, replace = iter(range(moves + 1)), os.replace
        os.replace = lambda *paths: (replace(*paths), next(left) == moves and os._exit(9))
        try:
            export("two")
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    export("three")
    assert [(tmp_path / name).read_text() for name in "abc"] == ["three"] * 3
