"""`--update` skips an input only if its output was made from the same contents and options."""

import os
import shutil
from pathlib import Path

import pytest

from folders import contents, photo
from image_files import exif_of
from quantize.batch import jobs, records
from quantize.batch.destination import Destination, Job
from quantize.batch.inputs import named_file
from quantize.options.table import Options

pytestmark = pytest.mark.usefixtures("convert")  # for its empty folder

SECRET = exif_of({0x8825: {18: "SECRET"}})


def small(path, seed=0, **settings):
    return photo(path, seed, size=(24, 16), **settings)


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("QUANTIZE_CACHE_DIR", str(folder := tmp_path_factory.mktemp("cache")))
    return folder


@pytest.fixture
def update(convert):
    """Runs with --update, between checks that must agree, and gives the inputs that were decoded."""

    def run(*arguments):
        foreseen = convert(*arguments, "--update", "--check", "--json")
        before, done = contents(), convert(*arguments, "--update", "--json")
        assert (done.status, foreseen.status) == (0, int(contents() != before))
        assert convert(*arguments, "--check").status == convert(*arguments, "--update", "--check").status == 0
        return [row["input"] for row in done.rows if "colors" in row]

    return run


def test_contents_count_and_times_do_not(update):
    small("in/a.png"), small("in/b.png", 1)
    assert update("in", "-o", "out") == ["in/a.png", "in/b.png"]
    os.utime(small("in/a.png", 2), (1, 1))
    os.utime("in/b.png", (4e9, 4e9))
    assert update("in", "-o", "out") == ["in/a.png"]
    assert update("./in", "-o", "out/", "-j", 1) == []


def test_only_what_changed_is_listed_or_written(convert):
    small("in/a.png"), small("in/b.jpg"), Path("in/c.css").write_text("a {}")
    convert("in", "-o", "out", "--keep-format", "--update")
    for name in contents("out"):
        os.utime(Path("out", name), (1, 1))
    Path("in/c.css").write_text("b {}")
    done = convert("in", "-o", "out", "--keep-format", "--update")
    assert [line.split()[0] for line in done.lines] == ["in/c.css", "Total:"]
    assert [entry.name for entry in os.scandir("out") if entry.stat().st_mtime != 1] == ["c.css"]


def test_the_total_has_no_bytes_of_files_that_were_not_listed(convert):
    small("in/a.png"), small("in/b.jpg")
    arguments = "in", "-o", "out", "--keep-format", "--update"
    assert " -> " in convert(*arguments).lines[-1]
    assert convert(*arguments).lines == ["Total: 2 skipped"]


def test_a_location_goes_when_it_is_no_longer_asked_for(update):
    small("in/a.png", exif=SECRET), small("in/b.jpg", exif=SECRET)
    for option, is_there in ((["--metadata", "all"], True), ([], False)):
        update("in", "-o", "out", "--keep-format", *option)
        assert [b"SECRET" in data for data in contents("out").values()] == [is_there] * 2


def test_every_option_but_jobs_is_part_of_the_fingerprint():
    job = Job(named_file(str(small("a.png"))), "b.png")

    def fingerprint(options):
        return records.with_fingerprints([job], Destination(), options, False)[0].fingerprint

    for name in vars(Options()):
        object.__setattr__(changed := Options(), name, "another")
        assert (fingerprint(changed) == fingerprint(Options())) == (name == "jobs"), name


def test_a_new_version_converts_again(update, monkeypatch):
    update(small("a.png"))
    monkeypatch.setattr(records, "__version__", "99")
    assert update("a.png") == ["a.png"]


def test_an_output_or_a_mask_that_changed_is_made_again(update):
    command = [small("a.png"), "-o", "b.png", "-k", 3, "--masks", "masks"]
    update(*command)
    right = contents()
    for damage in (lambda: small("b.png"), lambda: min(Path("masks").iterdir()).unlink()):
        assert update(*command) == []
        damage()
        assert (update(*command), contents()) == (["a.png"], right)


def test_every_frame_counts(update):
    for seed in range(3):
        small(f"in/{seed}.png", seed)
    command = ["in", "--animate", "-o", "in/out.gif", "-k", 4]
    for change in (lambda: None, lambda: os.rename("in/0.png", "in/3.png"), lambda: os.remove("in/2.png")):
        change()
        assert (update(*command), update(*command)) == (["in"], [])


def test_the_palette_file_counts(update):
    small("a.png")
    for inks in ("000000\nffffff\n", "000000\nff0000\n"):
        Path("inks.hex").write_text(inks)
        os.utime("inks.hex", (1, 1))
        assert [update("a.png", "--palette", "inks.hex") for _ in range(2)] == [["a.png"], []]


def test_every_image_of_a_shared_palette_counts(update):
    for seed, name in enumerate("abc"):
        small(f"in/{name}.png", seed)
    command = ["in", "-o", "out", "-k", 4]
    update(*command)
    assert len(update(*command, "--shared-palette")) == 3
    os.remove("in/c.png")
    assert [len(update(*command, "--shared-palette")) for _ in range(2)] == [2, 0]


def test_records_hold_no_name_and_may_be_lost(update, cache):
    update(small("private.png"), "-o", "out")
    assert set(contents()) == {"private.png", "out/private.png"}
    [(name, record)] = contents(cache).items()
    assert bytes.fromhex(Path(name).name) and bytes.fromhex(record.decode())
    (cache / name).write_bytes(b"\xff" + record[:9])
    assert [update("private.png", "-o", "out") for _ in range(2)] == [["private.png"], []]
    shutil.rmtree(cache)
    cache.touch()  # so that no record can be written
    assert [update("private.png", "-o", "out") for _ in range(2)] == [["private.png"]] * 2


def test_only_a_real_update_keeps_records(convert, cache):
    for way in ([], ["--update", "--check"], ["--update", "--dry-run"]):
        assert convert(small("a.png"), *way).status == 0
    assert contents(cache) == {}


def test_no_record_vouches_for_what_another_run_wrote(convert, update, monkeypatch):
    real = jobs.save
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "save", lambda *arguments: [real(*arguments), small("b.png", 1)][0])
        convert(small("a.png"), "-o", "b.png", "--update")
    assert update("a.png", "-o", "b.png") == ["a.png"]


def test_no_record_vouches_for_an_input_that_was_edited_while_it_waited(convert, update, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(records, "is_current", lambda job: not small("a.png", 1))
        convert(small("a.png"), "--update")
    assert update(small("a.png")) == ["a.png"]
