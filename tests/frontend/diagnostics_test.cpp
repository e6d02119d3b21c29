// One snippet for each diagnostic. A backquote marks where it must point.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <span>
#include <sstream>

#include "snippet.hpp"

namespace pp::compiler {
namespace {

struct Case {
  const char* text;
  const char* words;
};

// A rewrite follows a semicolon, unless the cause names what is missing, or is the user's own text.
bool says_what_to_write(const std::string& headline) {
  return std::ranges::any_of(
      std::array{"; ", "expected ", "#error", "static assertion"},
      [&](const char* part) { return headline.find(part) != std::string::npos; });
}

void expect_refused(std::string text, const std::string& words) {
  SCOPED_TRACE(text);
  const size_t mark = text.find('`');
  const std::string before = text.substr(0, mark);
  const std::string place = cat("t.c:", 1 + std::ranges::count(before, '\n'), ':',
                                mark - before.rfind('\n'), ": error: ");
  const std::string message = refusal_of({.path = "t.c", .text = text.erase(mark, 1)});
  EXPECT_EQ(message.substr(0, place.size()), place) << message;
  // The lines after the first quote the snippet, where anything may be found.
  const std::string headline = message.substr(0, message.find('\n'));
  EXPECT_NE(headline.find(words), std::string::npos) << message;
  EXPECT_TRUE(says_what_to_write(headline)) << "no rewrite in: " << headline;
}

void expect_files_refused(std::span<const Case> cases) {
  for (const Case& one : cases) {
    expect_refused(one.text, one.words);
  }
}

void expect_statements_refused(std::span<const Case> cases) {
  for (const Case& one : cases) {
    expect_refused(in_function(one.text), one.words);
  }
}

TEST(Diagnostics, Preprocessing) {
  const Case cases[] = {
      {"`#include \"none.h\"", "cannot find the header 'none.h'"},
      {"\n`#error too old", "#error too old"},
      {"`#if 1 / 0\n#endif", "division by zero"},
      {"#if 0\n`#elif 0 || 1 % 0\n#endif", "division by zero"},
      {"#if 0\n`#elif 1 +\n#endif", "expected a value at the end"},
      {"#define E\n`#if E\n#endif", "expected a value at the end"},
      {"`#if (1\n#endif", "expected ')'"},
      {"`#if 1 ? 2\n#endif", "expected ':'"},
      {"`#if 1 = 1\n#endif", "expected an operator before '='"},
      {"`#if \"a\"\n#endif", "expected a value before"},
      {"`#if 0 && 1.5\n#endif", "only integers"},
      {"`#if 08\n#endif", "not a valid number"},
      {"`#if 18446744073709551616\n#endif", "too large"},
      {"`#if 'ab'\n#endif", "not one byte"},
      {"`#if 1\u00A0+ 1\n#endif", "stray character"},
      {"void f() {}\n`/* open", "unterminated comment"},
      {"#define TWO(a, b) a\nint x = `TWO(1);", "too few macro arguments"},
      {"#define BAD nope\nint f() {\n  return 1 + `BAD;\n}", "'nope' is not declared"},
      {"#define IN nope\n#define OUT(x) x + IN\nint f() { return `OUT(1); }", "'nope'"},
      {"#define ID(x) (x)\nint f() { return ID(1 +\n   `nope); }", "'nope'"},
      {"int f() { /* a\n b */\treturn \\\n  `nope; }", "'nope'"},
      {"#line 100 \"other.c\"\nint f() { return `nope; }", "'nope'"},
      {"void f() { `_Pragma(1) }", "_Pragma takes one string"},
      {"#define P _Pragma(\"omp parallel fast\")\nvoid f() { `P; }", "'fast'"},
      {"`#pragma scalar_storage_order big-endian", "swap the bytes"},
      {"`_Pragma(\"pop_macro(\\\"M\\\")\")", "this _Pragma is not supported"},
      {"`#endif", "#if"},
      {"`#if 1\nint x;", "has no #endif"},
      {"`#frobnicate", "error: unknown preprocessing directive #frobnicate"},
  };
  expect_files_refused(cases);
}

TEST(Diagnostics, TopLevel) {
  const Case cases[] = {
      {"void f() { if (1) `{", "never closed"},
      {"void f() {}\n`}", "expected a declaration"},
      {"void f() {}\nvoid g() { h(1`]; }", "expected ')'"},
      {"void f() {}\nint x = 1 `int y;", "expected ';'"},
      {"void f(int n,`) {}", "expected a parameter"},
      {"void f() {}\nvoid `f() {}", "defined twice"},
      {"`long float x;", "'long float' is not a type"},
      {"void f(a) int `b; {}", "'b' is not a parameter"},
      {"`template <class T> void f() {}", "C++"},
      {"void f(int `&n) {}", "C++"},
      {"`__global__ void f() {}", "CUDA"},
      {"void f() { std`::sort(); }", "C++"},
      {"`#pragma omp parallel\nvoid f() {}", "inside a function"},
      {"`_Static_assert(sizeof(int) == 8, \"wide\");\nvoid f() {}", "failed: \"wide\""},
  };
  expect_files_refused(cases);
}

TEST(Diagnostics, Functions) {
  const Case cases[] = {
      {"int `f() {}", "has no 'return'"},
      {"int f() { `return; }", "needs a value"},
      {"void f() { `return 1; }", "cannot have a value"},
      {"int *`f(int *a) { return a; }", "returns a pointer is not supported"},
      {"void f(int`) {}", "has no name"},
      {"void f(`real x) {}", "unknown type 'real'"},
      {"void f(`enum e x) {}", "unknown type 'enum e'"},
      {"void f(double **`a) {}", "(T**), or an array of them, is not supported"},
      {"void f(`long double x) {}", "'long double' is not supported"},
      {"#include <complex.h>\nvoid f(`double complex x) {}", "complex numbers are not supported"},
      {"void f(`_Atomic int x) {}", "'_Atomic' is not supported"},
      {"void f(`__int128 x) {}", "'__int128' is not supported"},
      {"typedef int `v __attribute__((vector_size(16)));\nvoid f(v x) {}", "'vector_size'"},
      {"void f(int (*g)`(int)) {}", "function pointer is not supported"},
      {"void g() {}\nvoid f() { (void)`g; }", "function pointer"},
      {"void g() {}\nvoid f() { (`*g)(); }", "function pointer"},
      {"int f(int n) { return n ? `f(n - 1) : 0; }", "recursion is not supported"},
      {"void g(int n, ...) {}\nvoid f() { `g(1, 2); }", "variadic function 'g' is not supported"},
      {"void g(int n) {}\nvoid f() { `g(); }", "takes 1 argument(s), not 0"},
      {"void g(int *a) {}\nvoid f(float *x) { g(`x); }", "'float *' to 'int *' needs a cast"},
      {"void g(int a[][4]) {}\nvoid f(int a[][5]) { g(`a); }", "needs a cast"},
      {"void g() {}\nint f() { return `g() ? 1 : 0; }", "void expression"},
      {"const int `k = 1 / 0;\nint f() { return k; }", "not constant"},
      {"enum { `BIG = 1L << 40 };\nint f() { return BIG; }", "beyond 32 bits"},
      {"int t;\n#pragma omp threadprivate(t)\nint f() { return `t; }", "'threadprivate'"},
      {"#include <omp.h>\nvoid f() { `omp_lock_t lock; lock; }", "locks"},
  };
  expect_files_refused(cases);
}

TEST(Diagnostics, Expressions) {
  const Case cases[] = {
      {"n = 1 +`;", "expected an expression but found ';'"},
      {"n = `\xE9;", "stray character"},
      {"n = `'a;", "unmatched quote"},
      {"n = `09;", "not a valid number"},
      {"s = `1.0x;", "not a valid number"},
      {"n = `99999999999999999999;", "too large"},
      {"s = `2.0i;", "complex numbers"},
      {"typedef int t; n = 1 + `t;", "'t'"},
      {"s = `1.0L;", "'long double'"},
      {"n = `'ab';", "not one byte"},
      {"n = s `% 2;", "'%' does not apply to 'double' and 'int'"},
      {"n = `~s;", "'~' does not apply"},
      {"n = a `< x;", "'<' does not apply to 'int *' and 'float *'"},
      {"n = a[`s];", "an index must be an integer"},
      {"m = `n[0];", "'int' is not a pointer"},
      {"n = `*(int *)0;", "a null pointer has no"},
      {"n `= a;", "'int *' to 'int' is not supported"},
      {"n `= (void)0;", "void expression"},
      {"n + 1 `= 2;", "cannot assign"},
      {"const int k = 1; k`++;", "'k', which is const"},
      {"const int *p = a; p[0] `= 1;", "const"},
      {"a = `&(n + 1);", "has no address"},
      {"n = `sizeof(void);", "no size"},
      {"n = `__builtin_popcount(n);", "unknown function '__builtin_popcount'"},
      {"n = `_Generic(n, int: 1);", "'_Generic' is not supported"},
      {"n = `({ 1; });", "statement expression is not supported"},
      {"`n(1);", "'n' is not a function"},
      {"`mystery(n);", "unknown function 'mystery'"},
      {"s = `sqrt(s, s);", "takes 1 argument(s), not 2"},
      {"s = sqrt(`a);", "takes a number"},
      {"s = `sqrtl(s);", "'long double'"},
      {"a[`omp_get_thread_num()] = 1;", "'omp_get_thread_num' is not supported"},
      {"`assert(n);", "include <assert.h>"},
  };
  expect_statements_refused(cases);
}

TEST(Diagnostics, Statements) {
  const Case cases[] = {
      {"n = 1\n`m = 2;", "expected ';'"},
      {"`goto end; end:;", "'goto' is not supported"},
      {"`asm(\"nop\");", "assembly is not supported"},
      {"int k, `k;", "declared twice"},
      {"void `v;", "cannot be void"},
      {"int (*p)[`s]; p = 0;", "length must be an integer"},
      {"`break;", "not inside a loop"},
      {"switch (n) { case 1: `continue; }", "not inside a loop"},
      {"switch (`s) {}", "needs an integer"},
      {"switch (n) { case `m:; }", "must be an integer constant"},
      {"switch (n) { case 1: `case 2 - 1:; }", "has this label already"},
      {"switch (n) { case 1: if (m) { `case 2:; } }", "not directly inside a 'switch'"},
  };
  expect_statements_refused(cases);
}

TEST(Diagnostics, Directives) {
  const Case cases[] = {
      {"#pragma omp `paralel for\n;", "unknown directive 'omp paralel'"},
      {"#pragma omp parallel for `colapse(2)\n;", "unknown clause 'colapse'"},
      {"#pragma acc parallel loop \\\n  `schedule(static)\n;", "unknown clause 'schedule'"},
      {"#pragma omp parallel for `ordered\n;", "'ordered' clause is not supported"},
      {"#pragma omp `task\n;", "'task' directive is not supported"},
      {"#pragma omp parallel `sections\n;", "'sections' directive is not supported"},
      {"#pragma omp for reduction(`mine:s)\n;", "reduction 'mine' is not supported"},
      {"#pragma omp for private(n`\n;", "expected ')'"},
      {"`#pragma omp parallel\nint k;", "must be followed by a statement"},
      {"`#pragma omp for\nwhile (n);", "must be followed by a 'for' loop"},
      {"typedef int t;\n#pragma omp parallel private(`t)\n;", "not a variable"},
      {"#pragma omp parallel private(`k)\n;", "'k' is not declared"},
      {"#pragma omp parallel private(`a)\n;", "leaves the pointer 'a' unset"},
      {"#pragma omp parallel reduction(|:`s)\n;", "needs an integer"},
      {"#pragma omp parallel reduction(+:s) reduction(*:`s)\n;", "two different reductions"},
      {"#pragma omp parallel reduction(+:`s[:2])\n;", "not an array"},
      {"#pragma omp parallel\n`return;", "'return' cannot leave 'omp parallel'"},
      {"for (;;)\n#pragma omp critical\n`continue;", "'continue' cannot leave 'omp critical'"},
      {"#pragma omp for `collapse(2)\nfor (int i = 0; i < n; i++);", "the nest has only 1"},
      {"#pragma omp for `collapse(0)\nfor (int i = 0; i < n; i++);", "at least 1"},
      {"#pragma omp for collapse(`m)\nfor (int i = 0; i < n; i++);", "integer constant"},
      {"#pragma omp simd linear(`m)\nfor (int i = 0; i < n; i++);", "'linear' is not supported"},
      {"#pragma omp atomic\nn `= m;", "'x op= value'"},
      {"#pragma omp atomic read\n`n = m + 1;", "'v = x'"},
      {"#pragma omp atomic write\n`n++;", "'x = value'"},
      {"#pragma omp atomic capture\n`{ n = m; a[0]++; }", "'v = x++'"},
      {"#pragma omp atomic\n`a++;", "on a pointer is not supported"},
  };
  expect_statements_refused(cases);
}

TEST(Diagnostics, Scans) {
  const Case cases[] = {
      {"`#pragma omp scan inclusive(s)\n;", "directly in the body of a loop"},
      {"#pragma omp for reduction(inscan, +:`s)\nfor (int i = 0; i < n; i++) s++;",
       "needs one 'scan'"},
      {"#pragma omp loop reduction(inscan, +:`s)\nfor (int i = 0; i < n; i++);",
       "not supported on 'omp loop'"},
      {"#pragma omp for collapse(2) reduction(inscan, +:`s)\nfor (int i = 0; i < n; i++)\nfor (int "
       "j = 0; j < n; j++);",
       "with 'collapse'"},
      {"#pragma omp for reduction(inscan, +:s)\nfor (int i = 0; i < n; i++) {\n`#pragma omp "
       "scan\n}",
       "exactly one clause"},
      {"#pragma omp for reduction(inscan, +:s, `m)\nfor (int i = 0; i < n; i++) {\n#pragma omp "
       "scan inclusive(s)\n}",
       "'m' is not in the 'scan'"},
      {"#pragma omp for reduction(inscan, +:s)\nfor (int i = 0; i < n; i++) {\n#pragma omp scan "
       "exclusive(s, `m)\n}",
       "'m' is not in the loop's"},
      {"#pragma omp for reduction(inscan, +:`a[:2])\nfor (int i = 0; i < n; i++) {\n#pragma omp "
       "scan inclusive(a)\n}",
       "no plain scalar"},
  };
  expect_statements_refused(cases);
}

TEST(Diagnostics, CallsOfAlgorithms) {
  const Case statements[] = {
      {"`pp_array_sort(a);", "takes 2 argument(s)"},
      {"pp_array_sort(`a, a);", "needs a number"},
      {"short h[4]; pp_array_sort(4, `h);", "32- or 64-bit integers or floats"},
      {"float g[4][4]; pp_array_sort(16, `g);", "32- or 64-bit integers or floats"},
      {"const int *c = a; pp_array_sort_by_key(n, x, `c);", "not const"},
      {"pp_array_unique(n, a, `x);", "a pointer to 'int', as argument 2 is"},
      {"pp_array_gather(n, x, n, `x, x);", "32- or 64-bit integers here"},
      {"pp_array_reduce(n, a, `m, 0);", "needs an operator"},
      {"pp_array_reduce(n, x, `7, 0);", "on bits needs integers"},
      {"pp_array_select_if(n, a, `1, a);", "the name of a function"},
      {"#pragma omp parallel for\nfor (int i = 0; i < n; i++) `pp_array_sort(m, a);",
       "inside a parallel loop"},
  };
  expect_statements_refused(statements);
  const Case files[] = {
      {"int g(int, int);\nvoid f(int *a) { pp_array_reduce(1, a, `g, 0); }",
       "unknown function 'g'"},
      {"long g(long x, long y) { return x; }\nvoid f(int *a) { pp_array_reduce(1, a, `g, 0); }",
       "define it as 'int g(int, int)'"},
      {"float g(float x) { return x; }\nvoid f(float *a) { pp_array_select_if(1, a, `g, a); }",
       "define it as 'int g(float)'"},
      {"int k;\nint g(int x) { return x > k; }\nvoid f(int *a) { pp_array_select_if(1, a, `g, a); "
       "}",
       "uses the module's 'k'"},
      {"int g(int x) { return puts(\"\"); }\nvoid f(int *a) { pp_array_select_if(1, a, `g, a); }",
       "not libm's"},
      {"int g(int x) { memset(&x, 0, 1); return x; }\n"
       "void f(int *a) { pp_array_select_if(1, a, `g, a); }",
       "not libm's"},
      {"void f(double *a) { pp_array_reduce(1, a, `fmax, 0); }", "a function of your own"},
      {"int f(int x, int y) { return pp_array_reduce(1, &x, `f, y); }", "recursion"},
  };
  expect_files_refused(files);
}

TEST(Diagnostics, ParallelLoops) {
  const Case cases[] = {
      {"for (int i = 0; i < n; i++) `break;", "'break' cannot leave a parallel loop"},
      {"for (int i = 0; i < n; i++) for (;;) `return;", "'return' cannot leave a parallel loop"},
      {"for (int i = 0; i < n; i++) `printf(\"\");", "not supported inside a parallel loop"},
      {"`for (int i = 0; a[i] && i < n; i++);", "does not just compare"},
      {"`for (int i = 0; i < s; i++);", "not an integer"},
      {"`for (int i = 0; i < n; m++);", "does not step a counter"},
      {"`for (*a = 0; *a < n; ++*a);", "whose address is kept"},
      {"`for (int i = 1; i < n; i *= 2);", "does not add a fixed integer to 'i'"},
      {"`for (int i = 0; i != n; i += 2);", "does not step by 1"},
      {"`for (int i = 0; i < n; i--);", "steps away"},
      {"`for (int i = 0; i < n; i++) i++;", "assigns the counter 'i'"},
      {"`for (int i = 0; i < n; i++) n--;", "depends on 'n'"},
      {"`for (int i = 0; i < n; i++, m = i);", "uses 'i' after stepping it"},
      {"`for (unsigned i = n; i >= 0; i--);", "may wrap"},
      {"`for (unsigned char i = 0; i < 256; i++);", "may wrap"},
  };
  for (const Case& one : cases) {
    expect_refused(in_function(cat("#pragma omp parallel for\n", one.text)), one.words);
  }
}

TEST(Diagnostics, Structs) {
  const Case cases[] = {
      {"void f(struct s *`p) {}", "'struct s' has no definition"},
      {"struct s { int *`p; };\nvoid f(struct s *a) {}", "holds a pointer ('p' in 'struct s')"},
      {"typedef struct s *link;\nstruct s { link `next; };\nvoid f(link a) {}", "holds a pointer"},
      {"struct s { struct s `inner; };\nvoid f(struct s *a) {}", "has no definition"},
      {"struct s { int `k : 3; };\nvoid f(struct s *a) {}", "bit-field"},
      {"struct s { int n, `rest[]; };\nvoid f(struct s *a) {}", "no fixed length"},
      {"`struct s {};\nvoid f(struct s *a) {}", "no members"},
      {"`struct s { char c; int k; } __attribute__((packed));\nvoid f(struct s a) {}", "'packed'"},
      {"#pragma pack(2)\nstruct s { char c; int `k; };\nvoid f(struct s a) {}", "'#pragma pack'"},
      {"typedef int low __attribute__((aligned(1)));\nstruct s { low `k; };\nvoid f(struct s a) {}",
       "less than its natural alignment"},
      {"struct s { _Alignas(`3) int k; };\nvoid f(struct s a) {}", "power of two"},
      {"struct s { char a[1L << 47], `b; };\nvoid f(struct s *a) {}", "too large"},
      {"struct s { int k `+; };\nvoid f(struct s a) {}", "expected ';'"},
      {"struct s { int k; };\n`struct s { int k; };", "defined twice"},
      {"typedef struct { int k; } t;\nt `f(t a) { return a; }", "returns a struct"},
      {"typedef struct { int k, l; } t;\nint f(t a) { return a.`m; }",
       "'t' has no member 'm'; it has k, l"},
      {"struct s { int k; };\nint f(struct s *a) { return a.`k; }", "use '->'"},
      {"struct s { int k; };\nvoid f(struct s a) { if (`a); }", "neither true nor false"},
      {"struct s { int k; };\nvoid f(struct s a) { a `= 1; }", "'int' to 'struct s'"},
      {"struct s { int k; };\nvoid f(struct s a) { a `== a; }", "does not apply"},
      {"struct s { int k; };\nvoid f(const struct s *a) { a->k `= 1; }", "const"},
      {"struct s { int k; };\nvoid f(struct s a) {\n#pragma omp parallel reduction(+:`a)\n; }",
       "reduction of structs"},
      {"struct s { int k; };\nvoid f(struct s a, struct s b) {\n#pragma omp atomic write\n`a = b; "
       "}",
       "'atomic' on a struct"},
  };
  expect_files_refused(cases);
}

TEST(Diagnostics, ArraysAndAddresses) {
  const Case cases[] = {
      {"int `t[];", "size of 'int[]' is not known"},
      {"int t[1L `<< 50]; t[0] = 1;", "too large"},
      {"int t[2] = {1, 2, `3};", "past the end of 'int[2]'"},
      {"int t[2] = {`[2] = 1};", "past the end"},
      {"char t[2] = `\"abc\";", "past the end"},
      {"int t[2] = `1;", "needs braces"},
      {"int t[n] = `{1};", "variable length"},
      {"int t[2] = {[`n] = 1};", "integer constant"},
      {"int t[4] = {[0 `... 3] = 1};", "range of elements"},
      {"struct { int k; } t = {`[0] = 1};", "not an array"},
      {"int t[2], u[2]; t `= u;", "which is an array"},
      {"float *rows`[2]; rows[0] = x;", "array of them"},
      {"char *t`[] = {\"a\"}; n = sizeof t;", "T**"},
      {"int **`p = &a; **p = 1;", "T**"},
      {"void *p = `&a;", "T**"},
      {"n = `(long)a;", "keep an index"},
      {"void *p = a; `*p;", "a void pointer has no elements"},
      {"n = `L\"a\"[0];", "wide characters"},
      {"static int `k = n;", "not constant"},
      {"static int `t[n];", "length of 't' is not constant"},
      {"static char t[] = {[1 << 30] = `1};", "limit of 64 MiB"},
      {"static `_Thread_local int k; k++;", "'_Thread_local' is not supported"},
      {"int t[2];\n#pragma omp parallel private(`t)\nt[0] += 1;", "read before it is set"},
      {"int t[2];\n#pragma omp parallel private(`t)\n*a = t[0];", "use firstprivate(t)"},
      {"int t[2];\n#pragma omp parallel private(`t)\nt[0] = 1;\n*a = t[0];", "read afterwards"},
  };
  expect_statements_refused(cases);
}

TEST(Diagnostics, CallsOfTheLibrary) {
  const Case cases[] = {
      {"const int *p = a; memset(`p, 0, 1);", "memory that is not const"},
      {"posix_memalign(`a, 64, 8);", "the address of a pointer"},
      {"rand_r(`x);", "an 'unsigned *'"},
      {"clock_gettime(CLOCK_MONOTONIC, `a);", "a pointer to a struct"},
      {"struct timespec t; clock_gettime(`n, &t);", "this clock is not supported"},
      {"fputs(\"\", `a);", "only for 'stdout' and 'stderr'"},
      {"`printf();", "needs a format"},
      {"printf(`(char *)a);", "format that is not constant"},
      {"`printf(\"%d\");", "no argument for its '%d'"},
      {"`printf(\"%p\", a);", "no fixed address"},
      {"`printf(\"%Lf\", s);", "'long double'"},
      {"`printf(\"%y\", s);", "not one of standard C's"},
      {"n = `va_arg(a, int);", "'va_arg' is not supported"},
  };
  for (const Case& one : cases) {
    expect_refused("#include <stdio.h>\n#include <time.h>\n" + in_function(one.text), one.words);
  }
}

// The lines of the errors that lowering `f` reports.
std::string lines_of_errors(const std::string& text) {
  std::istringstream message(refusal_of({.path = "t.c", .text = text}));
  std::vector<std::string> lines;
  for (std::string line; std::getline(message, line);) {
    if (line.starts_with("t.c:") && line.find(": error: ") != std::string::npos) {
      lines.push_back(line.substr(4, line.find(':', 4) - 4));
    }
  }
  return join(lines, " ");
}

TEST(Diagnostics, OneRunReportsSeveralErrorsAndNoConsequences) {
  EXPECT_EQ(lines_of_errors(R"(int g(int k) { return k % 1.0; }
    int f(int n, long double wide) {
      long double x = 1, fine = 2;
      wide = 1, n = 2; n = x + fine;
      int broken = 1 +, other;
      n = broken + other;
      for (int i = 0; i < n; i++) { n = missing;
        n = missing + g(1) + g(2); }
      if (n) goto out; else n = 2;
      #pragma omp task
      n = g(3);
      n = ~1.0;
      return x;
    })"),
            "2 3 5 7 9 10 1 12");
  EXPECT_EQ(lines_of_errors("int x y;\nvoid f() {}\nlong float z;"), "1 3");
}

TEST(Diagnostics, ErrorsStopAtTwenty) {
  std::string statements;
  for (int i = 0; i < 30; i++) {
    statements += "n = ~s;\n";
  }
  EXPECT_TRUE(lines_of_errors(in_function(statements)).ends_with(" 20 21"));
}

TEST(Diagnostics, Linking) {
  const char* const cases[][3] = {
      {"void f() {}", "void f() {}", "u.c:1:6: error: 'f' is also defined at t.c:1:6"},
      {"int k = 1;", "int k = 1;", "u.c:1:5: error: 'k' is also defined at t.c:1:5"},
      {"int k = 1, k = 2;", "", "defined twice"},
      {"extern int k; int f() { return k; }", "float k;", "'k' is 'int' here but 'float' at u.c"},
      {"extern int t[3]; int f() { return *t; }", "int t[4];", "'int[3]' here but 'int[4]'"},
      {"int g(float); int f() { return g(1); }", "int g(int k) { return k; }", "other types"},
      {"int g(); int f() { return g(); }", "static int g() { return 1; }", "unknown function 'g'"},
      {"static void f() {}", "static void f() {}",
       "more than one function 'f'; it defines t.c:f, u.c:f"},
  };
  for (const auto& [first, second, words] : cases) {
    const std::string message =
        refusal_of({.path = "t.c", .text = first, .more_sources = {{"u.c", second}}});
    EXPECT_NE(message.find(words), std::string::npos) << message;
  }
}

TEST(Diagnostics, AMissingFunctionListsTheOthers) {
  EXPECT_EQ(refusal_of({.path = "t.c", .text = "void g() {} void h() {}"}),
            "'t.c' defines no function 'f'; it defines g, h");
}

}  // namespace
}  // namespace pp::compiler
