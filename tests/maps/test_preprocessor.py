"""Code with macros and `#if`, which no grammar reads as it stands."""

import pytest

from lsp_server.anchors.text import Text
from lsp_server.errors import HashlineError
from lsp_server.maps.languages import language_for
from lsp_server.maps.lookup import find_symbol, walk
from lsp_server.maps.outline import outline_of
from lsp_server.write.edit import edit
from tests.support.project import version_in

HEADER = """\
#ifndef SHOP_H
#define SHOP_H
#include "base.h" /* first */
#define TWICE(x) /* both */ \\
    ((x) + (x))
#ifdef __cplusplus
extern "C" {
#endif
SHOP_API int SHOP_CALL shop_open(const char *name, IN int flags) __THROW __nonnull((1));
SHOP_FUNC(int) shop_close(void);
typedef int (SHOP_CALL *shop_hook)(void);
enum shop_mode { SHOP_READ SHOP_SINCE(2, 0) = 1,
#define SHOP_READ SHOP_READ
    SHOP_WRITE };
#ifdef __cplusplus
}
#endif
SHOP_NAMESPACE_BEGIN

class SHOP_API Till final : public Base {
    Q_OBJECT
public slots:
    Till() SHOP_NOEXCEPT : count_{0}, name_("}") {}
    template <class T>
    SHOP_CONSTEXPR
    int add(T item) const SHOP_REQUIRES(lock_) {
        FOR_EACH(each, items_) { count_ += 1'000; }
    }
private:
    int count_ GUARDED_BY(lock_);
};
DECLARE_LIST(Till)
DECLARE_LIST(Cart)
SHOP_NAMESPACE_END
#endif
"""

SOURCE = """\
local int first(int a)
{
    BEGIN_THREADS
    a = va_arg(list, struct item *);
#ifdef FAST
    if (a > 1) {
#else
    if (a > 2) {
#endif
        return '}';
    }
    END_THREADS
}

#ifdef WIDE
static long second(long a)
#else
static int second(int a)
#endif
{
    return a;
}

char *third(a, b)
    int a;
    char *b;
{
    return b;
}

void fourth(void (*done)(int)) {
}
"""


def outline(name, source):
    return outline_of(language_for(name), Text(source).canonical)


def extents(found):
    return {name: (each.start + 1, each.stop) for name, each in walk(found) if each.owns_lines}


def test_a_header_full_of_macros():
    found = outline("shop.h", HEADER)
    assert not found.partial
    assert [each.name for each in found.imports] == ["base.h"]
    assert extents(found) == {
        "SHOP_H": (2, 2),
        "TWICE": (4, 5),
        "shop_open": (9, 9),
        "shop_close": (10, 10),
        "shop_hook": (11, 11),
        "shop_mode": (12, 14),
        "shop_mode.SHOP_READ": (13, 13),
        "Till": (20, 31),
        "Till.Till": (23, 23),
        "Till.add": (24, 28),
        "Till.count_": (30, 30),
    }
    assert find_symbol(found, "Till").signature == "class SHOP_API Till final : public Base"


def test_a_source_file_full_of_macros():
    found = outline("shop.c", SOURCE)
    assert not found.partial
    expected = {"first": (1, 13), "second": (15, 22), "third": (24, 29), "fourth": (31, 32)}
    assert extents(found) == expected


def test_an_export_macro_that_parses_without_an_error():
    assert extents(outline("a.h", "struct SHOP_API Till {\n};\n")) == {"Till": (1, 2)}


def replace(project, name, source, symbol, body):
    project.write(name, source)
    version = version_in(project.run("read", name).stdout)
    change = {"replace_symbol": {"symbol": symbol, "new_body": body}}
    edit(project.session(), name, [change], version=version)
    return project.text(name)


def test_such_a_function_can_be_replaced(project):
    after = replace(project, "a.c", SOURCE, "first", "int first(void) { return 0; }")
    assert after == "int first(void) { return 0; }\n" + SOURCE.split("\n", 13)[13]


def test_an_unclosed_brace_still_stops_a_replacement(project):
    with pytest.raises(HashlineError) as refusal:
        replace(project, "a.c", "int f() {\n  if (a) {\n}\nint g() {\n}\n", "f", "int f() {}")
    assert refusal.value.code in ("symbol-malformed", "symbol-not-found")


@pytest.mark.parametrize(
    ("members", "lines"),
    [
        ("#if A\n[Fast]\n#endif\nint F() { }", (2, 5)),
        ("#if A\n[Fast]\n#else\n[Slow]\n#endif\nint F() { }", (2, 7)),
        ("[Fast]\n#if A\n[Slow]\n#endif\nint F() { }", (2, 6)),
        ("#if A\nint F() { }\n#endif", (3, 3)),
        ("#region R\nint G() { }\nint F() {\n#endregion\n}", None),
    ],
)
def test_a_range_never_holds_half_of_a_conditional(members, lines):
    assert extents(outline("A.cs", f"class A {{\n{members}\n}}\n")).get("A.F") == lines
