// What a diagnostic shows under its first line.
#include <gtest/gtest.h>

#include "snippet.hpp"
#include "support/excerpt.hpp"
#include "support/files.hpp"

namespace pp::compiler {
namespace {

std::string under_headline(const SourceOptions& options) {
  const std::string message = refusal_of(options);
  return message.substr(message.find('\n') + 1);
}

std::string shown_for(const std::string& text) {
  return under_headline({.path = "t.c", .text = text});
}

TEST(Excerpts, TheCaretIsUnderTheWord) {
  const char* const cases[][2] = {
      {"int f() { return nope; }",
       "    1 | int f() { return nope; }\n"
       "      |                  ^~~~"},
      {"int f() {\r\n\treturn\tnope;\r\n}",
       "    2 |         return  nope;\n"
       "      |                 ^~~~"},
      {"\xEF\xBB\xBFint f() { /* \u00E9e\u0301\u6F22 */ return no; }",
       "    1 | int f() { /* \u00E9e\u0301\u6F22 */ return no; }\n"
       "      |                             ^~"},
      {"int f() { return 1 + \\\n  no\\\npe; }",
       "    2 |   no\\\n"
       "      |   ^~"},
      {"int f() { /*\x1B\xE9\xC2\x9B\xED\xA0\x80*/ return no; }",
       "    1 | int f() { /*<U+001B><E9><U+009B><ED><A0><80>*/ return no; }\n"
       "      |                                                       ^~"},
      {"int x",
       "    1 | int x\n"
       "      |      ^"},
  };
  for (const auto& [text, shown] : cases) {
    EXPECT_EQ(shown_for(text), shown);
  }
}

TEST(Excerpts, ALongLineIsCutAroundTheCaret) {
  const std::string gap(5000, ' ');
  EXPECT_EQ(shown_for(cat("int f() { return", gap, "nope", gap, "; }")),
            cat("    1 | ...", gap.substr(0, 60), "nope", gap.substr(0, 56), "...\n",  //
                "      |    ", gap.substr(0, 60), "^~~~"));
}

TEST(Excerpts, ACutSplitsNoCharacter) {
  std::string line;
  for (int i = 0; i < 100; i++) {
    line += "\u6F22";
  }
  for (uint32_t column = 1; column < 310; column++) {
    EXPECT_EQ(excerpt(line, 1, column).find('<'), std::string::npos) << column;
  }
}

TEST(Excerpts, NamesAndMessagesCannotDriveATerminal) {
  const std::string message = refusal_of({.path = "a\nb.c", .text = "#error \x1B[2J"});
  EXPECT_TRUE(message.starts_with("a<U+000A>b.c:1:1: error: #error <U+001B>[2J\n")) << message;
}

TEST(Excerpts, MacrosAreTracedFromTheUseToTheToken) {
  EXPECT_EQ(shown_for("#define IN(k) (k + nope)\n"
                      "#define ONE 1\n"
                      "#define OUT(x) ONE + IN(x)\n"
                      "int f() { return OUT(ONE); }"),
            "    4 | int f() { return OUT(ONE); }\n"
            "      |                  ^~~\n"
            "t.c:3:22: note: in the macro 'OUT'\n"
            "    3 | #define OUT(x) ONE + IN(x)\n"
            "      |                      ^~\n"
            "t.c:1:20: note: in the macro 'IN'\n"
            "    1 | #define IN(k) (k + nope)\n"
            "      |                    ^~~~");
}

TEST(Excerpts, AMistakeInAnArgumentIsNotBlamedOnTheMacro) {
  EXPECT_EQ(shown_for("#define ID(x) (x)\nint f() { return ID(nope); }"),
            "    2 | int f() { return ID(nope); }\n"
            "      |                     ^~~~");
}

TEST(Excerpts, ADefinitionOnTheCommandLineIsShown) {
  EXPECT_TRUE(under_headline({.path = "t.c", .text = "int f() { return N; }", .defines = {"N=no"}})
                  .ends_with("<command line>:1:11: note: in the macro 'N'\n"
                             "    1 | #define N no\n"
                             "      |           ^~"));
}

TEST(Excerpts, ALongChainOfMacrosKeepsItsEnds) {
  std::string text = "#define M0 nope\n";
  for (int i = 1; i <= 50; i++) {
    text += cat("#define M", i, " M", i - 1, '\n');
  }
  const std::string shown = shown_for(text + "int f() { return M50; }");
  EXPECT_NE(shown.find("'M50'"), std::string::npos) << shown;
  EXPECT_EQ(shown.find("'M25'"), std::string::npos) << shown;
  EXPECT_NE(shown.find("'M0'"), std::string::npos) << shown;
}

TEST(Excerpts, IncludesAreListedOutwards) {
  const test::TempDir temp;
  test::write_file(temp / "outer.h", "\n#include \"inner.h\"");
  test::write_file(temp / "inner.h", "int f() { return nope; }");
  const std::string shown = under_headline({.path = temp / "t.c", .text = "#include \"outer.h\""});
  EXPECT_TRUE(shown.ends_with(cat((temp / "outer.h:2:1").string(), ": note: included from here\n",
                                  (temp / "t.c:1:1").string(), ": note: included from here")))
      << shown;
}

TEST(Excerpts, InlinedCallsAreListedOutwards) {
  EXPECT_EQ(shown_for("int h() { return nope; }\nint g() { return h(); }\nint f() { return g(); }"),
            "    1 | int h() { return nope; }\n"
            "      |                  ^~~~\n"
            "t.c:2:18: note: 'h' is called here\n"
            "    2 | int g() { return h(); }\n"
            "      |                  ^\n"
            "t.c:3:18: note: 'g' is called here\n"
            "    3 | int f() { return g(); }\n"
            "      |                  ^");
}

}  // namespace
}  // namespace pp::compiler
