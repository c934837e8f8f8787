from armscan.installation import source_digest, versions


def test_the_digest_follows_sources_and_templates_but_not_caches(tmp_path):
    (tmp_path / "stage.py").write_text("a = 1\n")
    seen = [source_digest(tmp_path)]
    (tmp_path / "__pycache__").mkdir()
    (tmp_path / "__pycache__" / "stage.nbi").write_text("compiled")
    (tmp_path / ".stage.py.swp").write_text("an editor's")
    assert source_digest(tmp_path) == seen[0]
    for name in ("stage.py", "page.html"):
        (tmp_path / name).write_text("a = 2\n")
        seen.append(source_digest(tmp_path))
    assert len(set(seen)) == 3


def test_versions_are_those_imported():
    import numpy

    assert versions()["numpy"] == numpy.__version__
