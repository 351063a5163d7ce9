import random

import pytest

from lsp_server.edits.merge import merge


@pytest.mark.parametrize(
    ("ours", "theirs", "merged", "conflicts"),
    [
        ("aXcd", "abYd", "aXYd", 0),
        ("aXcd", "aYcd", "aXcd", 1),
        ("aXcd", "aXcZ", "aXcZ", 0),
        ("abXcd", "abYcd", "abXcd", 1),
        ("ad", "abYcd", "ad", 1),
        ("abXcd", "abYd", "abXYd", 0),
    ],
)
def test_ours_stand_only_where_both_changed_the_same_lines(ours, theirs, merged, conflicts):
    found = merge(list("abcd"), list(ours), list(theirs))
    assert ("".join(found.lines), len(found.conflicts)) == (merged, conflicts)


@pytest.mark.parametrize("seed", range(50))
def test_changes_to_different_lines_all_stand(seed):
    chance = random.Random(seed)
    texts = {"base": [], "ours": [], "theirs": [], "both": []}
    for number in range(20):
        who = chance.choice(["ours", "theirs", None])
        new = [f"{who} {number} {n}" for n in range(chance.randrange(3))]
        for name, lines in texts.items():
            lines += new if who and name in (who, "both") else [f"line {number}"]
            lines.append(f"between {number}")
    assert merge(texts["base"], texts["ours"], texts["theirs"]) == (texts["both"], [])
