import subprocess

import pytest
from support import difference, quadrants, read, run_cli, write_video

from faketrace.errors import DataError
from faketrace.lab.datasets.manifest import read_manifest
from faketrace.lab.datasets.sources import Source, entries_of, gather, read_sources

HEADER = "source,use,kind,repository,commit,paths,skip,group,family,per_group,terms"


def commit(clone, files):
    for name, text in files.items():
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        (clone / name).write_text(text)
    git = ["git", "-C", clone, "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "a", "--no-gpg-sign"]):
        subprocess.run([*git, *words], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


def listing(folder, *rows):
    (folder / "list.csv").write_text("\n".join([HEADER, *rows]))
    return folder / "list.csv"


def test_the_built_in_list_reads():
    assert {source.use for source in read_sources()} >= {"train", "val", "test"}


def test_clones_become_a_manifest_of_the_pinned_files(tmp_path):
    clone = tmp_path / "clones" / "owner" / "faces"
    names = ["real/ann/1", "real/ann/2", "real/bob/1", "real/cy/thumb", "real/dé e/1", "ai/bob/1"]
    names.append("real/fay/.hidden")
    pinned = commit(clone, {f"{n}.jpg": n for n in names} | {"real/eve/copy.jpg": "ai/bob/1"})
    commit(clone, {"real/late/1.jpg": "late", "ai/bob/1.jpg": "changed"})
    rows = listing(
        tmp_path,
        f"photos,train,authentic,owner/faces,{pinned},real/*,thumb,/(.+)/,people,1,CC0",
        f"ai,test,generated,owner/faces,{pinned},ai/*,,/(.+)/,people,,CC0",
        f"lost,train,swap,owner/lost,{pinned},*,,,,,CC0",
    )
    (tmp_path / "own.csv").write_text("path,label,source,group,split\na.jpg,real,own,g,val")
    words = ["data", "sources", "clones", "out", "--list", rows, "--join", "own.csv"]
    done = run_cli(*words, cwd=tmp_path)
    assert done.returncode == 1 and "github.com/owner/lost" in done.stderr
    own, fake, *reals = read_manifest(tmp_path / "out")
    assert own.path == tmp_path / "a.jpg"
    assert (fake.label, fake.kind, fake.split) == ("fake", "generated", "test")
    assert (fake.path.read_text(), fake.repository) == ("ai/bob/1", f"owner/faces@{pinned}")
    # Bob is held out, Cy skipped, Eve a copy of a held-out file, and Ann cut to one photo.
    assert sorted(entry.group for entry in reals) == ["people/ann", "people/dé e"]
    again = gather(read_sources(rows)[:2], tmp_path / "clones", tmp_path / "out")
    assert (again.entries, again.failures) == ([fake, *reals], [])


def test_a_panel_of_a_clip_becomes_a_clip_of_its_own(tmp_path):
    row = {"source": "a", "use": "train", "repository": "o/n", "commit": "0" * 40, "terms": "CC0"}
    source = Source(**row, kind="lip_sync", paths="*.avi|*.mp4", box="32 0 64 48")
    source.folder(tmp_path).mkdir(parents=True)
    write_video(source.folder(tmp_path) / "strip.mp4", [quadrants()] * 8)
    (entry,) = entries_of([source], tmp_path)
    assert difference(read(entry.path)[1][0].pixels, quadrants()[:, 32:]) < 5
    assert entries_of([source], tmp_path) == [entry]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (f"a,train,swap,owner/..,{'0' * 40},*,,,,,CC0", "repository"),
        ("a,train,swap,owner/name,main,*,,,,,CC0", "commit"),
        (f"a,train,swap,owner/name,{'0' * 40},*,,no brackets,,,CC0", "needs brackets"),
        (f"a,train,swap,owner/name,{'0' * 40},*,,,,3.000,CC0", "without a point"),
    ],
)
def test_a_bad_row_is_refused_by_its_line(tmp_path, row, cause):
    with pytest.raises(DataError, match=f"line 2.*{cause}"):
        read_sources(listing(tmp_path, row))
