import pytest

from quantize.batch.globs import Globs


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("*.jpg", "site/img/A.JPG", True),
        ("*.jpg", "site/a.jpg.png", False),
        ("raw", "site/img/raw", True),
        ("raw/", "site/raw", True),
        ("raw", "site/draw", False),
        ("img/*.png", "site/img/a.png", True),
        ("img/*.png", "site/img/deep/a.png", False),
        ("img/**/*.png", "site/img/a.png", True),
        ("img/**/*.png", "site/img/deep/er/a.png", True),
        ("**/raw/**", "./site/raw", True),
        ("./site/raw", "site/raw", True),
        ("./raw", "site/raw", False),
        ("icon-[0-9]?.png", "icon-16.png", True),
        ("[id]", "pages/[id]", True),
        ("caf\u00e9.png", "cafe\u0301.png", True),
        (".*", "../site", False),
        (".*", ".", False),
    ],
)
def test_a_pattern_matches_the_end_of_a_path(pattern, path, matches):
    assert Globs([pattern]).matches(path) == matches


def test_an_absolute_pattern_matches_a_path_however_it_is_spelled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Globs([str(tmp_path / "site" / "*.png")]).matches("./site/a.png")
