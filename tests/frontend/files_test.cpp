// Odd but ordinary files, headers, and the limits.
#include "support/files.hpp"

#include <gtest/gtest.h>

#include "frontend/limits.hpp"
#include "frontend/preprocess.hpp"
#include "ir/print.hpp"
#include "snippet.hpp"

extern "C" const char* conditions_that_hold();

namespace pp::compiler {
namespace {

using namespace std::string_literals;

std::string result_of(const SourceOptions& options) {
  return to_text(lower_file(options).body.back().value);
}

std::string result_of(const std::string& text) {
  return result_of({.path = "t.c", .text = text});
}

std::string repeated(const std::string& text, size_t count) {
  std::string result;
  for (size_t i = 0; i < count; i++) {
    result += text;
  }
  return result;
}

void expect_file_message(const SourceOptions& options, const std::string& words) {
  const std::string message = refusal_of(options);
  EXPECT_NE(message.find(words), std::string::npos)
      << message << "\nfor " << options.text.value_or(options.path).substr(0, 100);
}

void expect_message(const std::string& text, const std::string& words) {
  expect_file_message({.path = "t.c", .text = text}, words);
}

TEST(Files, OrdinaryOdditiesJustWork) {
  EXPECT_EQ(result_of("\xEF\xBB\xBF#define N \\\r\n 7\r\nint f() {\r\n return N; }"), "7");
  EXPECT_EQ(result_of("#define N 7\rint f() { return N; } // no newline"), "7");
  EXPECT_EQ(result_of("/* \xE9 \xC3\xA9 \0 \x01 \x1A */ int f() { // \0\xFF\n\f return 7; }"s),
            "7");
  EXPECT_EQ(result_of("char *s = \"\xE9\x01 /* // \\\"\"; int f() { return '\"'; }"), "34");
  EXPECT_EQ(result_of("#if 0\ndon't \xE9 \\ \"\n#bad\n#endif\nint f() { ret\\\nurn 7; }"), "7");
  EXPECT_EQ(result_of("// a \\\n b\n/*\n*/\nint f() { return __LINE__; }"), "5");
  EXPECT_EQ(result_of("int f(int class, int and, int true) { return class + and + true; }"),
            "((class + and) + true)");
}

TEST(Files, OtherEncodingsAreNamed) {
  expect_message("\xFF\xFEi\0n\0t\0"s, "UTF-16");
  expect_message("i\0n\0t\0"s, "UTF-16");
  expect_message("\177ELF\2\1\1\0\0"s, "binary");
  expect_message("\223NUMPY\1" + std::string(frontend::kMaxSourceBytes, '\0'), "binary");
  for (const char* directive : {"#pragma\u00A0omp simd", "\u00A0#pragma acc loop",
                                "#\u00A0pragma omp simd", "#pragma omp parallel\u00A0for"}) {
    expect_message("void f(int n) {\n"s + directive + "\nfor (int i = 0; i < n; i++); }",
                   "non-breaking space");
  }
  expect_message("", "defines none");
  expect_file_message({.path = "/no/such.c"}, "cannot read '/no/such.c': No such file");
  expect_file_message({.path = "/"}, "Is a directory");
}

TEST(Files, Macros) {
  EXPECT_EQ(result_of("#define N 1\n#define N 2\n#warning again\nint f() { return N; }"), "2");
  EXPECT_EQ(result_of("#define H(x) x\ndouble f() { return H(0x1.8p-1) + 0X1P+1f; }"), "2.75");
  EXPECT_EQ(result_of("#define J(a, b) a##b\nfloat f() { return J(1.5, f) + J(1, 2); }"), "13.5");
  EXPECT_EQ(result_of("#define A B\n#define B(x) x + 1\nint f() { return A(2); }"), "3");
  EXPECT_EQ(result_of({.path = "t.c",
                       .text = "int f() { return A + B + C(3); }",
                       .defines = {"A", "B=2==2", "C(x)=x"}}),
            "0");
  EXPECT_EQ(result_of(R"(
    #include <stdint.h>
    #include <limits.h>
    #if defined _OPENMP || defined(_OPENACC) || defined(__cplusplus) || __has_include("none.h")
    #error
    #elif __STDC_VERSION__ >= 199901L && SIZE_MAX > 0xFFFFFFFFu && INT_MIN < 0 && __has_include(<omp.h>)
    int f() { return 1; }
    #endif)"),
            "1");
  expect_file_message({.path = "t.c", .text = "", .defines = {"A=1\n2"}}, "not a single line");
}

TEST(Files, GccsMacroExtensions) {
  EXPECT_EQ(
      result_of("#define S(a, rest ...) fmax(a, rest) + sizeof(a)\nint f() { return S(1, 2); }"),
      "6");
  EXPECT_EQ(result_of("#define M(x, ...) fabs(x, ##__VA_ARGS__)\nint f() { return M(-3); }"), "3");
  EXPECT_EQ(result_of("#define M(x, ...) fmax(x, ## __VA_ARGS__)\nint f() { return M(3, 4); }"),
            "4");
  EXPECT_EQ(result_of("#if 0\n#elifndef X\nint f() <% return 1; %>\n#endif"), "1");
  expect_message("#pragma pop_macro(\"N\")", "'pop_macro' is not supported");
}

TEST(Files, Conditions) {
  for (const char* condition :
       {"010 == 8 && 0x10 == 16 && 1L << 40 > 1", "!(-1 < 0u)", "-7 / 2 == -3 && -7 % 2 == -1",
        "'a' == 97", "UNSET == 0 && double == float", "1 || 1 / 0", "0 ? 1 / 0 : 1",
        "!(0 && 1 / 0)", "4000000000 > 0", "~0 == -1", "ON", "TWICE(2) == 4",
        "(2 || 3) == 1 && (2 && 4) == 1",

        "true && !false", "INT64_MIN < INT32_MIN", "-1 >> 1 == -1", "__STDC_VERSION__ >= 201112L",
        "(1 ? -1 : 0u) > 0", "1 - 2 < 0"}) {
    EXPECT_EQ(refusal_of({.path = "t.c",
                          .text = cat("#include <stdint.h>\n#include <stdbool.h>\n#define ON "
                                      "defined(ON)\n#define TWICE(x) (2 * (x))\n#if ",
                                      condition, "\nvoid f() {}\n#endif")}),
              "accepted")
        << condition;
  }
}

TEST(Files, ConditionsAgreeWithTheHostCompiler) {
  const std::string path = test::source_dir() / "tests/frontend/kernels/conditions.c";
  std::string held;
  const SourceFile source({.path = path});
  for (const frontend::Token& token : source.tokens()) {
    if (token.kind == frontend::TokenKind::String) {
      held += token.text.substr(1, token.text.size() - 2);
    }
  }
  EXPECT_EQ(held, conditions_that_hold());
}

TEST(Files, SkippedConditionsAreNotEvaluated) {
  EXPECT_EQ(result_of("#if 0\n#if 1 / 0\n#elif (\n#endif\n#elif 1\nint f() { return 1; }\n"
                      "#elif 1 / 0\n#endif"),
            "1");
}

TEST(Files, DirectivesAreQuotedAsWritten) {
  const std::pair<const char*, const char*> cases[] = {
      {"#error don't use N=0", "#error don't use N=0"},
      {"#error größe \"größe\" 'ö' a\\b", "#error größe \"größe\" 'ö' a\\b"},
      {"#error __STDC_VERSION__ F(1, 2) // why", "#error __STDC_VERSION__ F(1, 2)"},
      {"#error one/*\n*/two \\\nthree\r\n", "#error one two three"},
      {"#error", "#error"},
      {"#größe isn't",
       "unknown preprocessing directive #größe isn't; check its spelling, or remove it"},
      {"#include \"größe.h\"",
       "cannot find the header 'größe.h'; name the folder that holds it with -I"},
      {"#include <größe.h>",
       "cannot find the header 'größe.h'; name the folder that holds it with -I"},
  };
  for (const auto& [line, message] : cases) {
    const std::string refusal =
        refusal_of({.path = "t.c", .text = cat("#define F(x) \\\n x\n", line)});
    EXPECT_EQ(refusal.substr(0, refusal.find('\n')), cat("t.c:3:1: error: ", message));
  }
}

TEST(Files, EveryBuiltInHeaderCanBeIncludedTwice) {
  std::string text;
  for (const char* name :
       {"assert",  "complex",   "float",    "inttypes", "iso646", "limits", "math",  "omp",
        "openacc", "stdalign",  "stdarg",   "stdbool",  "stddef", "stdint", "stdio", "stdlib",
        "string",  "sys/param", "sys/time", "tgmath",   "time",   "unistd"}) {
    text += cat("#include <", name, ".h>\n#include \"", name, ".h\"\n");
  }
  EXPECT_EQ(result_of(text + "double f(float x, int n) { return sqrt(x) + pow(x, n); }"),
            "(f64(sqrtf(x)) + pow(f64(x), f64(n)))");
}

TEST(Files, HeadersAreFoundBesideTheFileAndThroughIncludeFolders) {
  const test::TempDir temp;
  const std::filesystem::path folder = temp / "it's a \"f\\older\" \xC3\xA9";
  test::write_file(folder / "a b.c", "#include \"sub/x.h\"\n#include <z.h>\nint f() { return N; }");
  test::write_file(folder / "sub/x.h", "#include \"y.h\"\n#include \"../sub/y.h\"");
  test::write_file(folder / "sub/y.h", "#pragma once\nstatic int g() { return 5; }");
  test::write_file(temp / "inc/z.h", "#define N g()");
  SourceOptions options{.path = folder / "a b.c", .include_dirs = {temp / "inc"}};
  EXPECT_EQ(result_of(options), "5");

  test::write_file(folder / "sub/y.h", "#pragma once\nstatic int g() { return nope; }");
  expect_file_message(options, (folder / "sub/y.h:2:25: error").string());
  options.include_dirs.clear();
  expect_file_message(options,
                      (folder / "a b.c:2:1: error: cannot find the header 'z.h'").string());
}

TEST(Limits, Size) {
  expect_message(std::string(frontend::kMaxSourceBytes + 1, ' '), "limit of 4 MiB");
  expect_message("int " + std::string(100'000, 'x'), "token is longer");
  const test::TempDir temp;
  test::write_file(temp / "self.h", "#include \"self.h\"");
  expect_file_message({.path = temp / "self.h"}, "nested deeper than the limit of 64 files");
  test::write_file(temp / "big.h", "//" + std::string(frontend::kMaxSourceBytes / 4, ' '));
  expect_file_message({.path = temp / "t.c", .text = repeated("#include \"big.h\"\n", 5)},
                      "with its headers");
  expect_message(repeated("#include <omp.h>\n", 5000), "limit of 4096 #includes");
}

TEST(Limits, Macros) {
  std::string laughs = "#define L0 1+\n";
  std::string silence = "#define L0\n";
  std::string chain = "#define L0 1\n";
  for (int i = 1; i <= 300; i++) {
    const std::string line = cat("#define L", i, repeated(cat(" L", i - 1), 10), '\n');
    laughs += line;
    silence += line;
    chain += cat("#define L", i, " L", i - 1, '\n');
  }
  expect_message(laughs + "L12", "macro expansion exceeds");
  expect_message(silence + "L12", "macro expansion exceeds");
  expect_message(chain + "L300", "macros are nested deeper");
  const auto nested = [](size_t depth) {
    return repeated("F(", depth) + "x" + repeated(")", depth);
  };
  expect_message("#define F(x) x\n" + nested(2000), "limit");
  expect_message("#define A(x) B\n#define B(x) A\nA" + repeated("(1)", 50000), "limit");
  expect_message(laughs + "#define F(x)" + repeated(" x", 100000) + "\nF(L4)",
                 "macro expansion exceeds");
  expect_message("#define F(x) x x x x\n" + nested(30), "macro expansion exceeds");
  expect_message("#define G(x) x##x\n#define F(x) G(x)\n" + nested(40), "limit");
  expect_message("#if " + repeated("(", 5000) + "1" + repeated(")", 5000) + "\n#endif", "limit");
  expect_message("#if " + repeated("0 ? 0 : ", 5000) + "1\n#endif", "limit");
  EXPECT_EQ(
      result_of("#if " + repeated("(1) + ", 5000) + "0 == 5000\nint f() { return 1; }\n#endif"),
      "1");
  expect_message("#define N " + repeated("!", 5000) + "\n#if N 1\n#endif", "limit");
  EXPECT_EQ(result_of("#define E\n" + repeated("E ", 50'000) + "int f() { return 1; }"), "1");
  EXPECT_EQ(
      result_of("#define N " + repeated("(", 128) + "1" + repeated(")", 128) + "\n#if " +
                repeated("(", 128) + "N" + repeated(")", 128) + "\nint f() { return 1; }\n#endif"),
      "1");
}

TEST(Limits, Nesting) {
  constexpr size_t kDeep = 5000;
  for (const std::string& statements : {
           repeated("{", kDeep) + repeated("}", kDeep),
           repeated("if (n) ", kDeep) + ";",
           repeated("if (n); else ", kDeep) + ";",
           repeated("if (n) return; ", kDeep),
           repeated("#pragma omp parallel\n", kDeep) + ";",
           repeated("(", kDeep) + "n" + repeated(")", kDeep) + ";",
           repeated("!", kDeep) + "n;",
           repeated("(int)", kDeep) + "n;",
           repeated("n = ", kDeep) + "n;",
           repeated("n ? 1 : ", kDeep) + "n;",
           repeated("a[", kDeep) + "0" + repeated("]", kDeep) + ";",
           "a" + repeated("[0]", 2000) + ";",
           "int " + repeated("*", kDeep) + "p;",
           "int (*p)" + repeated("[1]", kDeep) + ";",
       }) {
    expect_message(in_function(statements), "nesting is deeper than the limit");
  }
  expect_message(in_function(repeated("for (int i = 0; i < n; i++) ", 100) +
                             "n = " + repeated("-(", 60) + "n" + repeated(")", 60) + ";"),
                 "accepted");
}

TEST(Limits, LongExpressions) {
  expect_message(in_function("s = s" + repeated(" + x[n]", 2000) + ";"), "accepted");
  expect_message(in_function("s = s" + repeated(" + s", 5000) + ";"), "deeper than the limit");
  expect_message(in_function("n = " + repeated("abs(", 100) + "n" + repeated(")", 100) + ";"),
                 "accepted");
  std::string cases;
  for (int i = 0; i < 1000; i++) {
    cases += cat("case ", i, ": m = ", i, "; break;\n");
  }
  expect_message(in_function("switch (n) {" + cases + "}"), "accepted");
}

TEST(Limits, Inlining) {
  const auto calls = [](int depth, int width) {
    std::string text = "int g0(int n) { return n * n; }\n";
    for (int i = 1; i <= depth; i++) {
      text += cat("int g", i, "(int n) { return 1", repeated(cat(" + g", i - 1, "(n)"), width),
                  "; }\n");
    }
    return text + cat("int f(int n) { return g", depth, "(n); }");
  };
  expect_message(calls(40, 1), "accepted");
  expect_message(calls(100, 1), "calls are nested deeper");
  expect_message(calls(40, 2), "with its calls inlined");
}

}  // namespace
}  // namespace pp::compiler
