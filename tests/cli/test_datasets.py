import hashlib
import re
from pathlib import Path

from tests.data.web_server import serve_files

CONTENT = b"id,size,kind,y\n1,2.5,a,u\n2,,b,v\n"


def test_list_says_where_each_set_comes_from(cli):
    result = cli("datasets", "list", "--offline")
    assert re.search(r"^iris +150 +4 +3 +folds +built in$", result.stdout, re.MULTILINE)
    assert re.search(r"^smoking \* .* 1855/1000 +to download$", result.stdout, re.MULTILINE)


def test_show_says_how_each_column_was_read(cli):
    Path("a.csv").write_bytes(CONTENT)
    result = cli("datasets", "show", "a.csv", "--drop", "id")
    assert result.stdout.startswith("a: 2 rows, 2 features (1 nominal), 2 classes\n")
    assert re.search(r"size +numeric +1 +2.5 to 2.5", result.stdout)
    assert re.search(r'kind +nominal +0 +2 levels: "a", "b"', result.stdout)
    assert 'The target is "y"' in result.stdout
    assert result.stderr.startswith("Warning: Rare classes")


def test_show_gives_a_registry_sets_credit_and_caveats(cli):
    result = cli("datasets", "show", "led")
    for fact in ("Breiman", "sample is lost", "2,000 training and 4,000 test rows", "rho 0.45"):
        assert fact in result.stdout
    assert result.stderr == ""


def test_a_users_text_stays_text(cli):
    Path("a.csv").write_text("[red]a,b\x1b[2J,y\n1,\x1b[31m,\x07\n2,c,007\n")
    result = cli("datasets", "show", "a.csv")
    for shown in ("[red]a", r"b\x1b[2J", r"\x1b[31m", r"\x07", "007"):
        assert shown in result.stdout


def test_bad_input_exits_2_with_a_message(cli):
    for args, message in {
        ("show", "irs"): 'Did you mean "iris"',
        ("show", "iris", "--decimal", "x"): "decimal: expected '.' or ','",
        ("show", "zoo", "--offline"): "fetch --to DIR",
        ("list", "--registry", "gone.yaml"): "gone.yaml",
        ("fetch", "openml:61", "--to", "copy", "--offline"): "not in the registry",
    }.items():
        result = cli("datasets", *args)
        assert (result.exit_code, result.stdout) == (2, "")
        assert message in result.stderr


def test_fetch_builds_a_mirror_that_works_offline(cli, monkeypatch):
    with serve_files({"/a": CONTENT}) as site:
        file = (
            f"path: lab/a.csv, urls: '{site.url}/a', sha256: {hashlib.sha256(CONTENT).hexdigest()}"
        )
        Path("sets.yaml").write_text(f"datasets:\n  a:\n    files: [{{{file}}}]\n")
        result = cli("datasets", "fetch", "a,iris", "--to", "copy", "--registry", "sets.yaml")
    assert (result.exit_code, Path("copy/lab/a.csv").read_bytes()) == (0, CONTENT)
    assert "Downloading a.csv" in result.stderr
    monkeypatch.setenv("RSCLF_CACHE", "empty")
    result = cli(
        "datasets", "show", "a", "--registry", "sets.yaml", "--mirror", "copy", "--offline"
    )
    assert result.stdout.startswith("a: 2 rows")


def test_fetch_goes_on_after_a_failure(cli):
    result = cli("datasets", "fetch", "zoo", "iris", "car", "--offline")
    assert (result.exit_code, result.stdout) == (2, "Ready: 1 of 3 data sets.\n")
    assert "could not fetch zoo and car" in result.stderr


def test_a_mirror_of_the_whole_registry_can_be_copied(cli, mirror):
    assert cli("datasets", "fetch", "--to", "copy", "--mirror", mirror).exit_code == 0
    listing = cli("datasets", "list", "--mirror", "copy").stdout
    assert len(re.findall(r"  mirror$", listing, re.MULTILINE)) == 34
