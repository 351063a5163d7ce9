"""Which files a command says that it writes, held against what a real shell does."""

import os
import subprocess

import pytest

from lsp_server.shell.effects import effects_of

FILES = ("a.py", "b.txt", ".hid.py", "src/c.py", "src/d e.py", "src/deep/f.py", "app/[id]/g.py")


@pytest.fixture
def root(tmp_path):
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"x {name}\n")
    (tmp_path / ".git").mkdir()
    return tmp_path.resolve()


def state(root):
    return {
        str(path): (path.read_bytes(), path.lstat().st_mode)
        for path in root.rglob("*")
        if path.is_file()
    }


def said(root, command):
    effects = effects_of(command, str(root))
    return {name for name in FILES if effects.writes(str(root / name))}


@pytest.mark.posix
@pytest.mark.parametrize(
    "command",
    [
        "echo y > a.py; echo y >> new 2> src/log",
        "cd src && echo y 2>&1 | tee -a c.py > out; echo y >| new",
        "cat > new <<'E' && rm a.py\nrm b.txt\nE\nrm src/c.py",
        "cat <<E | tee a.py > new\n$(rm b.txt)\nE",
        "cat <<E > a.py\ny\nE",
        "> a.py",
        "{ cd src; echo y; } > new",
        "(cd src; rm c.py); rm a.py",
        "sed -i -e s/x/y/ a.py 'src/d e.py'; sed s/x/y/ b.txt",
        "sed -Ei s/x/y/ *.py src/*",
        "sed -i.bak s/x/y/ *.py",
        "perl -pi -e s/x/y/ src/d\\ e.py",
        "rm {a.py,src/{c,deep/f}.py}; touch n{1..3}",
        "rm -rf src/deep app/[id]",
        "rm -f *",
        "rm -r src/*/",
        "mv a.py z.py; mv b.txt src",
        "mv src lib",
        "mv src/ app/",
        "mv *.txt a.py src/deep",
        "mv -t app src/*.py",
        "mv missing.py src",
        "cp a.py b.txt; cp *.py src/",
        "cp -r src lib",
        "cp -r src/deep/. app",
        "mkdir out && cp -r src out && cd out && echo y > new",
        "install -m 755 a.py src/tool; ln -s a.py link; ln b.txt src",
        "chmod +x a.py src; chmod -R 700 app; truncate -s 0 b.txt",
        "printf '1c1\\n< x a.py\\n---\\n> y\\n' | patch a.py",
        "env A=1 timeout -s INT 5 bash -c 'cd src; rm c.py'; rm a.py",
        'd=src; f="d e"; rm "$d/$f.py" ${d}/c.py "$PWD/a.py"',
        "both='a.py b.txt'; rm $both",
        'for f in src/*.py b.txt; do sed -i s/x/y/ "$f"; done',
        "find . -name '*.py' -not -path './src/deep/*' -exec sed -i s/x/y/ {} +",
        r"find src app -maxdepth 1 -type f \( -name 'c*' -o -name 'f*' \) -delete",
        "find src -name '*.py' -print0 | xargs -0 rm",
        "echo 'rm a.py' \"> b.txt\" # > a.py",
        "cd missing && rm a.py",
        "sort -t o -ro a.py a.py b.txt; sort --output=new b.txt; sort b.txt",
        "pushd src > /dev/null; pushd deep; rm f.py; popd; rm c.py; popd; rm a.py",
        "cd src; cd deep; cd -; rm c.py",
        "bash <<'E'\ncd src; f=c.py\nrm $f\nE\nrm a.py",
        "d=src; sh -e <<E > new\nf=a.py; rm $d/c.py \\$f\nE",
        "bash -s x <<< 'rm a.py'; bash missing.sh <<E\nrm b.txt\nE",
    ],
)
def test_a_command_names_just_the_files_that_it_changes(root, command):
    before, early = state(root), effects_of(command, str(root))
    named = early.named
    subprocess.run(["bash", "-c", command], cwd=root, capture_output=True, check=False)
    after = state(root)
    changed = {path for path in before | after if before.get(path) != after.get(path)}
    for effects in (early, effects_of(command, str(root))):
        assert set(filter(effects.writes, before | after)) == changed
        assert effects.may_write or not changed
    for path in changed & before.keys():
        assert any(path == each or path.startswith(each + os.sep) for each in named)


@pytest.mark.parametrize(
    "command",
    [
        "rm -r $dir/ ./$(pick) `pick`",
        "cd $dir; rm a.py",
        "cd -; rm a.py",
        "popd; rm a.py",
        "pushd src; pushd; popd; rm a.py c.py",
        "pushd src; if test -d x; then pushd deep; fi; popd; rm a.py c.py",
        "bash <<E\nf=a.py; rm $f\nE",
        "pnpm exec -r rm a.py; uv pip rm a.py",
        "if test -d x; then cd src; fi; rm a.py c.py",
        "f=a.py; read f; rm $f",
        "f=a.py; make || f=b.txt; rm $f",
        "f=a.py; sh -c 'rm $f'",
        "f=a.py rm $f",
        "grep -rl x . | xargs sed -i s/x/y/",
        "find . -newer a.py -delete",
        "find . -name src -prune -o -name '*.py' -delete",
        "find . -exec grep -q y {} ';' -delete",
        "patch -p1 < a.py; patch --dry-run a.py",
        "python gen.py a.py; command -v rm a.py",
        "git checkout src; git reset HEAD a.py; git restore --staged .; git rm --cached a.py",
        "git clean -n; git restore . ':!src'; git switch main; git -C $x reset --hard",
        "Remove-Item a.py -WhatIf; Set-Content -Value a.py new",
        "rm 'a.py",
        "rm a.py\0x",
    ],
)
def test_a_guess_is_no_write(root, command):
    assert said(root, command) == set()


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("cd src && git reset --hard HEAD~1", FILES),
        ("git checkout -f main", FILES),
        ("git switch --discard-changes main", FILES),
        ("git clean -fd", FILES),
        ("git -C src/deep checkout .", ["src/deep/f.py"]),
        ("git checkout -f HEAD -- a.py", ["a.py"]),
        ("git checkout a.py; git restore -s b.txt src/deep", ["a.py", "src/deep/f.py"]),
        ("git rm '*f.py'; git mv a.py b.txt", ["src/deep/f.py", "a.py", "b.txt"]),
        ("sed -i '' s/x/y/ a.py", ["a.py"]),
        ("sudo -u me hashline run -- sed -i s/x/y/ a.py", ["a.py"]),
        ("uv run --with x -q sed -i s/x/y/ a.py; npx -y rm b.txt", ["a.py", "b.txt"]),
        ("uv run --directory src rm c.py; bundle exec rm a.py", ["src/c.py", "a.py"]),
        ("poetry run rm a.py; npm exec -- rm b.txt", ["a.py", "b.txt"]),
        ("curl -sSLo a.py URL; wget -O b.txt -o log URL", ["a.py", "b.txt"]),
        ("Push-Location src; Remove-Item c.py; Pop-Location; rm a.py", ["src/c.py", "a.py"]),
        ("Set-Content -Path a.py -Value b.txt", ["a.py"]),
        ("Remove-Item -Recurse -Force src/deep,a.py", ["src/deep/f.py", "a.py"]),
        ("(Get-Content b.txt) -replace 'x','y' | Set-Content a.py", ["a.py"]),
        ("Move-Item a.py -Destination b.txt", ["a.py", "b.txt"]),
    ],
)
def test_what_git_and_other_shells_write(root, command, names):
    assert said(root, command) == set(names)


@pytest.mark.posix
def test_a_redirection_writes_through_a_link_and_rm_does_not(root):
    (root / "link").symlink_to("a.py")
    (root / "lib").symlink_to("src")
    assert said(root, "echo y > link; rm lib/c.py") == {"a.py", "src/c.py"}
    assert said(root, "rm -r link lib") == set()


@pytest.mark.parametrize(
    ("command", "verbs", "runs_others"),
    [
        ("git status && git -C . add . && git commit -m 'a > b'", ["add", "commit"], False),
        ("for b in $(git stash); do sh -c 'git pull'; done", ["stash", "pull"], False),
        ("git commit -m \"$(cat <<'E'\ngit reset\nE\n)\"", ["commit"], False),
        ("git stash list && git rev-list HEAD; git stash pop && make", ["stash"], True),
        ("git log | head > log", [], True),
    ],
)
def test_every_subcommand_of_git_is_found(root, command, verbs, runs_others):
    effects = effects_of(command, str(root))
    assert (effects.git_verbs, effects.runs_others) == (verbs, runs_others)
