#include "base/text.h"
#include "record/changed.h"
#include "support/unit.h"

static void expect_changed(const char *old, const char *new, const char *expected) {
    Arena arena = {0};
    Definitions before = {0}, after = {0};
    outline_source(old, &arena, &before);
    outline_source(new, &arena, &after);
    NameList names = functions_changed_between(&before, &after, &arena);
    Text found = {0};
    for (uint32_t i = 0; i < names.count; i++)
        text_format(&found, "%s%s", i ? " " : "", names.items[i]);
    assert_string_equal(text_string(&found), expected);
    text_release(&found);
    arena_release(&arena);
}

static const char tricky[] =
    "extern \"C\" { int plain(int (*f)(void)) { return '}'; } }\n"
    "namespace a::b { namespace { auto late() noexcept(true) -> std::vector<int> { R\"x(})\")x\"; "
    "}}\n"
    "template <class T = int, int N = (1 > 0)> class alignas(8) Box final : public Base<T> {\n"
    "  public: Box() : one(1), two{2} {} ~Box() {} int size = 1'000; void declared();\n"
    "  bool operator==(const Box &) const { return true; } void operator()(int) {} };\n"
    "template <class T> void Box<T>::declared() { /* } */ } }\n"
    "enum class Kind : int { ONE }; int table[] = {f(1)}; auto lambda = [](int) { return 1; };\n"
    "REGISTER(thing)\n static struct point *make(void) __attribute__((cold)) {}\n"
    "#if A\nint twice(int a) {\n#else\nint twice(long a) {\n#endif\n}\n"
    "void last() try {} catch (...) {}\n";

static void definitions_are_found_and_named(void **state) {
    (void)state;
    expect_changed("", tricky,
                   "plain a::b::late a::b::Box::Box a::b::Box::~Box a::b::Box::operator== "
                   "a::b::Box::operator() a::b::Box::declared make twice last");
    expect_changed(tricky, tricky, "");
}

static void only_code_counts(void **state) {
    (void)state;
    const char *old = "int f() { return 1; } int g() { return 2; }";
    expect_changed(old, "#include <new>\nint g()\n{\n return 2; // two\n}\nint f(){return 1;}", "");
    expect_changed(old, "int h(); int f() { return 1; } int g() { return 3; }", "g");
    expect_changed(old, "int f() {\n#pragma omp barrier\n return 1; }", "f");
    expect_changed("struct S { int f() { return 1; } int g() {} };",
                   "struct S { int f() { return 2; } int g() {} };", "S::f");
}

#define USERS "static struct slot slots[8]; void add() { slots[0].sum++; } void other() { sum(); }"

static void changes_reach_their_users(void **state) {
    (void)state;
    expect_changed("struct slot { long sum; char pad[56]; };" USERS,
                   "struct slot { long sum; };" USERS, "add");
    expect_changed("#define N 1\n#define M (N)\nint f() { M; } int g() {}",
                   "#define N 2\n#define M (N)\nint f() { M; } int g() {}", "f");
    expect_changed("enum { SIZE = 1 }; int f() { SIZE; } int g() {}",
                   "enum { SIZE = 2 }; int f() { SIZE; } int g() {}", "f");
    expect_changed("class C { int a; void f() {} }; void g() {}",
                   "class C { long a; void f() {} }; void g() {}", "C::f");
}

static void any_part_of_a_file_can_be_read(void **state) {
    (void)state;
    for (size_t cut = 0; cut < sizeof tricky; cut++) {
        char start[sizeof tricky] = "";
        memcpy(start, tricky, cut);
        expect_changed(start, start, "");
        expect_changed(tricky + cut, tricky + cut, "");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(definitions_are_found_and_named),
        cmocka_unit_test(only_code_counts),
        cmocka_unit_test(changes_reach_their_users),
        cmocka_unit_test(any_part_of_a_file_can_be_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
