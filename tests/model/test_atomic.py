import pytest

from pyramid_ner.model.atomic import replacing
from pyramid_ner.model.cache import Cache, digest


def test_file_keeps_its_mode_and_after_a_failure_its_content(tmp_path):
    (path := tmp_path / ("n" * 255)).write_text("first")
    path.chmod(0o640)
    with replacing(path) as new:
        new.write_text("second")
        assert path.read_text() == "first"
    with pytest.raises(KeyboardInterrupt), replacing(path) as new:
        new.write_text("thi")
        raise KeyboardInterrupt
    assert (path.read_text(), path.stat().st_mode & 0o777, [*tmp_path.iterdir()]) == ("second", 0o640, [path])


def test_what_a_killed_writer_left_in_the_cache_is_erased_with_its_task(tmp_path):
    cache = Cache(tmp_path)
    cache.claim("1.1", 7, "Rome")
    cache.put(digest("Rome"), "key", b"vectors")
    (entry,) = tmp_path.glob("??/*")
    with replacing(entry) as left:
        left.touch()
    left.write_bytes(b"vect")
    cache.release("1.1")
    assert [*tmp_path.glob("??/*")] == []
