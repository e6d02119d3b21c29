// The shapes of IR that later passes rely on.
#include <gtest/gtest.h>

#include "ir/print.hpp"
#include "ir/walk.hpp"
#include "snippet.hpp"

namespace pp::compiler {
namespace {

std::string ir_of(const std::string& statements, const std::string& prelude = "") {
  return "\n" + to_text(lower_snippet(prelude + in_function(statements)).body, 0);
}

// A letter for each loop and region in order: Parallel, Simd, Auto, None, While or Region.
std::string loops_of(const std::string& statements) {
  std::string letters;
  for_each_stmt(lower_snippet(in_function(statements)).body, [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::For) {
      letters += "NASP"[static_cast<int>(stmt.marking)];
    } else if (stmt.kind == StmtKind::While || stmt.kind == StmtKind::Region) {
      letters += stmt.kind == StmtKind::While ? 'W' : 'R';
    }
  });
  return letters;
}

TEST(Lowering, UpdatesKeepTheirShape) {
  EXPECT_EQ(ir_of("int k; x[n] += s; a[m]++; s = n < m ? n : m;"), R"(
k = 0
x[i64(n)] = f32((f64(x[i64(n)]) + s))
a[i64(m)] = (a[i64(m)] + 1)
s = f64(select((n < m), n, m))
)");
}

TEST(Lowering, SideEffectsBecomeStatements) {
  EXPECT_EQ(ir_of("a[n++] = m && (s = 1);"), R"(
t = n
n = (n + 1)
t = bool(m)
if t
  s = 1.0
  t = 1
a[i64(t)] = i32(t)
)");
}

TEST(Lowering, MainHasNoCommandLineAndMayExit) {
  const auto main_with = [](const std::string& body) {
    const std::string text =
        "int g; void quit(int status) { exit(status); }\n"
        "int main(int argc, char **argv) { " +
        body + " }";
    return SourceFile({.path = "t.c", .text = text}).lower("main");
  };
  const Function function = main_with(
      "g = argc > 1 ? atoi(argv[1]) : 7; if (argc > 42 && !strcmp(argv[0], \"\")) g = 8;"
      "quit(0); g = 9;");
  EXPECT_TRUE(function.parameters.empty());
  EXPECT_EQ(to_text(function.body, 0), "main_result = 0\nmain_result = 0\ng = 7\n");
  EXPECT_TRUE(is_request(main_with("quit(1);").body.back()));
  EXPECT_THROW(main_with("g = argv[0][0];"), SourceError);
}

TEST(Lowering, BufferingIsLeftToTheCaller) {
  EXPECT_EQ(ir_of("setbuf(stdout, 0); n = setvbuf(stderr, 0, _IONBF, 0);", "#include <stdio.h>\n"),
            "\nn = 0\n");
}

TEST(Lowering, ClausesMayNameADimension) {
  EXPECT_EQ(loops_of("#pragma acc parallel loop num_gangs[1](8) gang[1] worker[0]\n"
                     "for (int i = 0; i < n; i++) a[i] = 0;"),
            "P");
}

TEST(Lowering, ArraysAreFlattened) {
  const Function function = lower_snippet("void f(int n, char a[][n][4]) { a[1][n][2] = 0; }");
  EXPECT_EQ(to_text(function.body, 0), "a[(((i64(n) * 4) + (i64(n) * 4)) + 2)] = 0\n");
  EXPECT_TRUE(function.parameters[1].is_plain_char);
}

TEST(Lowering, CountedLoops) {
  EXPECT_EQ(ir_of("for (int i = 1; i <= n; i++) a[i] = 0;"), R"(
for i in [0, i64(n))
  i = i32((1 + i))
  a[i64(i)] = 0
i = i32((1 + max(i64(n), 0)))
)");
  EXPECT_EQ(ir_of("for (int i = m; i < n; i++) if (a[i]) break;"), R"(
i_start = m
i = i_start
for i in [0, (i64(n) - i64(i_start)))
  i = i32((i64(i_start) + i))
  if bool(a[i64(i)])
    break
  i = i32((i64(i_start) + (i + 1)))
)");
}

TEST(Lowering, WhichLoopsAreCounted) {
  EXPECT_EQ(loops_of("for (unsigned long i = 0; i < n; i += 4);"), "N");
  EXPECT_EQ(loops_of("for (unsigned i = n; i > 0; i--);"), "N");
  EXPECT_EQ(loops_of("for (unsigned i = n; i > 0; i -= 2);"), "W");
  EXPECT_EQ(loops_of("for (unsigned char i = 0; i < 200; i += 7);"), "N");
  EXPECT_EQ(loops_of("for (unsigned char i = 0; i < 255; i += 7);"), "W");
  EXPECT_EQ(loops_of("for (int *p = a; a + n != p; ++p);"), "N");
  EXPECT_EQ(loops_of("for (int i = 0, j = 0; i < n; i = m + i, j += 2);"), "N");
  EXPECT_EQ(loops_of("for (int i = 0; i < a[0]; i++) x[i] = 0;"), "N");
  EXPECT_EQ(loops_of("for (int i = 0; i < a[0]; i++) a[i] = 0;"), "W");
  EXPECT_EQ(loops_of("#pragma omp for\nfor (int i = 0; i < a[0]; i++) a[i + 1] = 0;"), "P");
  EXPECT_EQ(loops_of("#pragma omp simd\nfor (int i = 1; i < n; i *= 2);"), "W");
  EXPECT_EQ(loops_of("do { switch (n) { case 1: break; } } while (0);"), "");
}

TEST(Lowering, EarlyExitsBecomeBranches) {
  EXPECT_EQ(ir_of("if (n < 0) return; while (1) { if (m < 0) continue; s = 1; }"), R"(
if (n < 0)
else
  loop
    if (m < 0)
    else
      s = 1.0
)");
}

TEST(Lowering, SmallHelpersLeaveNoTrace) {
  const std::string helpers = R"(
    static inline int least(int p, int q) { return p < q ? p : q; }
    static void put(int *to, int at) { to[at] = 1; }
  )";
  EXPECT_EQ(ir_of("put(a + n, m); s = least(n, m + 1);", helpers), R"(
a[(i64(n) + i64(m))] = 1
s = f64(select((n < (m + 1)), n, (m + 1)))
)");
}

TEST(Lowering, KnownElementsOfTablesAreConstants) {
  const std::string tables = "const struct { char c; int k[2]; } t[] = {{1}, {2, {3, 4}}};";
  EXPECT_EQ(ir_of("n = t[1].k[1] + t[0].k[0];", tables), "\nn = 4\n");
  EXPECT_TRUE(lower_snippet(tables + in_function("n = t[m].c;")).globals.at(0).is_const);
}

TEST(Lowering, OutPointersLeaveNoTrace) {
  const std::string helpers = R"(
    static void halve(int whole, int *half) { if (half) *half = whole / 2; }
    static void swap(int **p, int **q) { int *t = *p; *p = *q; *q = t; }
  )";
  const std::string ir = ir_of("int *b = a + 1; halve(n, &m); swap(&a, &b);", helpers);
  EXPECT_NE(ir.find("\nm = (n / 2)\n"), std::string::npos) << ir;
  const Function function = lower_snippet(helpers + in_function("halve(n, &m); a = &n;"));
  EXPECT_EQ(std::ranges::count(function.body, StmtKind::Declare, &Stmt::kind), 1);
}

// For the first For: its marking, and the arrays that it declares or that each thread has.
std::string sharing_of(const std::string& text) {
  std::string result;
  for_each_stmt(lower_snippet(text).body, [&](const Stmt& loop) {
    if (loop.kind == StmtKind::For && result.empty()) {
      result = "NASP"[static_cast<int>(loop.marking)];
      for (const Listed& listed : loop.clauses.first_privates) {
        result += " own:" + listed.variable->name;
      }
      for_each_stmt(loop, [&](const Stmt& stmt) {
        result += stmt.kind == StmtKind::Declare ? " new:" + stmt.variable->name : "";
      });
    }
  });
  return result;
}

TEST(Lowering, ArraysOfEachThreadAreNotTrusted) {
  const std::string loop = "\nfor (int i = 0; i < n; i++) { t[m] = i; a[i] = t[m]; }";
  const std::pair<const char*, const char*> cases[] = {
      {"int t[4]; {\n#pragma omp parallel for", "P"},
      {"int t[4]; {\n#pragma omp parallel for private(t)", "P new:t"},
      {"int t[4] = {1}; {\n#pragma omp parallel for private(t)", "P own:t"},
      {"int t[4]; {\n#pragma omp parallel for firstprivate(t)", "P own:t"},
      {"int t[4];\n#pragma omp parallel\n{\n#pragma omp for", "P"},
      {"int t[4];\n#pragma omp parallel private(t)\n{\n#pragma omp for", "P own:t"},
      {"#pragma omp parallel\n{ int t[4];\n#pragma omp for", "P own:t"},
      {"#pragma omp parallel\n{ int u[4], *t = u;\n#pragma omp for", "A"},
      {"#pragma omp target\n{ int t[4];\n#pragma omp parallel for", "P"},
      {"#pragma acc parallel\n{ int t[4];\n#pragma acc loop vector", "P"},
      {"int *t = a + n; {\n#pragma acc parallel loop private(t[0:4])", "A"},
      {"int t[4]; {\n#pragma omp for", "P own:t"},
  };
  for (const auto& [start, expected] : cases) {
    EXPECT_EQ(sharing_of(in_function(cat(start, loop, '}'))), expected) << start;
  }
}

TEST(Lowering, NamesAcrossFiles) {
  SourceFile file(
      {.path = "t.c",
       .text = "static int k = 1; int shared; extern int absent; int g(void);"
               "int f() { static int *p = &shared; return k + g() + *p + absent; }",
       .more_sources = {{"dir/u.c", "static int k = 2; int shared = 3; int g() { return k; }"}}});
  EXPECT_EQ(join(file.variable_names(), " "), "absent t.c:k dir/u.c:k shared");
  EXPECT_EQ(file.variable("u.c:k").at(0).initial.at(0), 2);
  EXPECT_FALSE(file.variable("absent").at(0).is_defined);
  EXPECT_EQ(file.variable("f.p").at(1).name, "shared");
  EXPECT_THROW(file.variable("k"), Error);
  EXPECT_EQ(SourceFile("t.c", file.tokens()).lower("f").globals.size(), 5U);
}

TEST(Lowering, Markings) {
  const std::string nest = "for (int i = 0; i < n; i++) { for (int j = 0; j < m; j++); }";
  const std::pair<const char*, const char*> cases[] = {
      {"#pragma omp parallel for schedule(dynamic, 4) num_threads(8) if(n > 9)", "PN"},
      {"#pragma omp parallel for num_threads(1)", "AN"},
      {"#pragma omp parallel if(0)\n#pragma omp for", "RAN"},
      {"#pragma omp parallel for num_threads(4, 2)", "AN"},
      {"#pragma omp parallel for if(p->undeclared)", "AN"},
      {"#pragma omp target parallel for if(target: 0)", "PN"},
      {"#pragma omp teams distribute parallel for num_teams(1)", "PN"},
      {"#pragma acc parallel loop gang worker num_workers(1)", "PN"},
      {"#define TWO 2\n#pragma omp for collapse(TWO) nowait", "PP"},
      {"#define TWO 2\n#define DO(x) _Pragma(#x)\nDO(omp for collapse(TWO))", "PP"},
      {"#pragma omp target teams distribute parallel for simd map(tofrom: a[0:n])", "PN"},
      {"#pragma omp target\n#pragma omp teams\n#pragma omp loop", "RRPN"},
      {"#pragma omp target data map(a[:n])\n#pragma omp single", "NN"},
      {"#pragma omp simd", "SN"},
      {"#pragma omp simd safelen(4)", "AN"},
      {"#pragma acc parallel loop gang vector(32), tile(8, *) copy(a[:n]) async", "PP"},
      {"#pragma acc parallel\n#pragma acc loop", "RPN"},
      {"#pragma acc parallel loop auto", "AN"},
      {"#pragma acc kernels", "RAA"},
      {"#pragma acc kernels loop independent", "PA"},
      {"#pragma acc kernels\n#pragma acc loop seq", "RNA"},
      {"#pragma acc serial loop", "NN"},
      {"#pragma acc loop seq\n#pragma omp parallel for", "PN"},
      {"#pragma acc update self(a[0:n])\n#pragma acc wait(1)\n#pragma omp flush(s)", "NN"},
      {"#pragma scop\n#pragma GCC ivdep don't\n_Pragma(\"unroll 4\")", "NN"},
  };
  for (const auto& [directives, expected] : cases) {
    EXPECT_EQ(loops_of(cat(directives, '\n', nest)), expected) << directives;
  }
}

TEST(Lowering, Clauses) {
  const Function function = lower_snippet(in_function(R"(int i, t, u;
    #pragma acc loop reduction(-:s) private(t)
    #pragma omp parallel for reduction(+:s) reduction(max:a[:4]) firstprivate(m) lastprivate(u)
    for (i = 0; i < n; i++);)"));
  const Clauses& clauses = function.body.at(3).clauses;  // after i, t and u begin
  ASSERT_EQ(clauses.reductions.size(), 2U);
  EXPECT_EQ(clauses.reductions[0].op, ReduceOp::Add);
  EXPECT_EQ(clauses.reductions[1].op, ReduceOp::Max);
  EXPECT_EQ(clauses.reductions[1].variable, function.parameters[2].variable);
  EXPECT_EQ(clauses.privates.at(0).variable->name, "t");
  EXPECT_EQ(clauses.first_privates.at(0).variable->name, "m");
  EXPECT_EQ(clauses.last_privates.at(0).variable->name, "u");
}

TEST(Lowering, Atomics) {
  EXPECT_EQ(ir_of("#pragma omp atomic\nx[a[n]] = s * 2 + x[a[n]];"), R"(
operand = (s * 2.0)
atomic old = x[i64(a[i64(n)])] <- f32((operand + f64(old)))
)");
  EXPECT_EQ(ir_of("#pragma acc atomic capture\nm = n++;"), R"(
atomic old = n <- (old + 1)
m = old
)");
  EXPECT_EQ(ir_of("#pragma omp atomic read\ns = *a;"), R"(
atomic old = a[0]
s = f64(old)
)");
}

TEST(Lowering, UnrelatedCodeCannotRejectAFile) {
  SourceFile file({.path = "t.c", .text = R"(
    #include <stdio.h>
    #include <sys/time.h>
    #define LOG(format, ...) printf(format, ##__VA_ARGS__)
    struct point { double x, y; unsigned flag : 1; } origin = {0, .y = 1}, *all[3];
    typedef union { int i; float f; } either;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    long double wide = 1.0L;
    _Static_assert(sizeof(struct point) == 24, "");
    unknown_t (*callback)(int);
    const char *names[] = {"a", "b"}, *name = "c" "d";
    void (*handler(int, void (*)(int)))(int);
    extern unknown_t *make(other_t *, const third_t size, fourth_t) __attribute__((malloc));
    #pragma omp declare reduction(mine : int : omp_out += omp_in)
    #pragma omp declare target
    static int twice(n) int n; { return 2 * n; }
    #pragma omp end declare target
    void f(int *a) {
      #pragma omp single
      *a = twice(*a);
    }
    main(int argc, char **argv) { LOG("x"); LOG("%d", 1); goto out; out: what is this; }
  )"});
  ASSERT_EQ(file.definitions().size(), 3U);
  EXPECT_TRUE(file.definitions()[0].is_static);
  EXPECT_FALSE(file.definitions()[0].has_directives);
  EXPECT_TRUE(file.definitions()[1].has_directives);
  EXPECT_THROW(file.lower("main"), SourceError);
  EXPECT_EQ(to_text(file.lower("f").body, 0), "a[0] = (2 * a[0])\n");
}

}  // namespace
}  // namespace pp::compiler
