// What is refused, where, and with which advice; and the ways of saving a file that change nothing.
#include "dsl/fixture.hpp"

namespace pp::test {
namespace {

// The lines after it are numbered from 3.
const std::string kHead = "grid 2\nfield u : f32\n";

std::string repeated(const std::string& part, int count) {
  std::string text;
  for (int i = 0; i < count; i++) {
    text += part;
  }
  return text;
}

// A line for each number from 1, with that number for @ and the one before it for $.
std::string numbered(const std::string& line, int count) {
  std::string text;
  for (int i = 1; i <= count; i++) {
    for (const char letter : line) {
      text += letter == '@'   ? std::to_string(i)
              : letter == '$' ? std::to_string(i - 1)
                              : std::string(1, letter);
    }
  }
  return text;
}

struct Mistake {
  const char* name;
  std::string text;
  const char* place;
  const char* message;
};

std::vector<Mistake> mistakes() {
  const std::string update = kHead + "u <- ";
  const std::string periodic = "grid 1\nfield u : f32, boundary periodic\nfield c : f32\n";
  const std::string mirror = "grid 3\nfield u : f32, boundary mirror\ns0 = u\n";
  return {
      {"Empty", "", "1:1", "start it with 'grid 1', 'grid 2' or 'grid 3'"},
      {"FourDimensions", "grid 4", "1:6", "expected the number of dimensions, but found '4'"},
      {"GridWithSizes", "grid 512x512", "1:6", "the sizes come from the fields"},
      {"TwoGrids", kHead + "grid 2", "3:1", "'grid' is given twice"},
      {"UnknownKeyword", kHead + "feild v : f32", "3:7", "after 'feild'"},
      {"NoType", kHead + "field v\nu <- u", "3:8", "expected ':' before the end of the line"},
      {"CType", kHead + "field v : float", "3:11", "write f32 for float"},
      {"TwoFieldsInALine", kHead + "field v, w : f32", "3:8", "one field a line"},
      {"UnknownBoundary", kHead + "field v : f32, boundary wrap", "3:25", "periodic or mirror"},
      {"NoUpdate", kHead + "lap = u", "1:1", "no field is updated"},
      {"UnknownName", update + "2 * v", "3:10", "'v' is not defined"},
      {"UnknownNameInAnUnusedStage", update + "u\ns = v", "4:5", "'v' is not defined"},
      {"Duplicate", kHead + "param u : f32", "3:7", "'u' is already a field"},
      {"DuplicateStage", kHead + "s = u\ns = u", "4:1", "t.stencil:3:1: note: the first is here"},
      {"AssignedField", kHead + "u = u[0,1]", "3:1", "write <- in place of ="},
      {"UpdatedParam", kHead + "param p : f32\np <- u", "4:1", "'p' is not a field"},
      {"UpdatedTwice", update + "u\nu <- 1", "4:1", "'u' is updated twice"},
      {"Steps", kHead + "param steps : f32", "3:7", "give the param another name"},
      {"TooFewOffsets", update + "u[1]", "3:6", "'u' has 1 offset, but the file says 'grid 2'"},
      {"TooManyOffsets", update + "u[1,0,0,0]", "3:6", "'u' has 4 offsets"},
      {"OffsetOfAParam", update + "p[0,1]\nparam p : f32", "3:6", "'p' is a param"},
      {"IndexForAnOffset", update + "u[i-1,j]", "3:8", "whole numbers that count from the cell"},
      {"FractionalOffset", update + "u[0.5,0]", "3:8", "expected an offset"},
      {"TwoBrackets", update + "u[1][0]", "3:10", "separate them with commas"},
      {"OffsetsOnTheLeft", kHead + "u[0,0] <- 1", "3:2", "write 'u' alone"},
      {"Cycle", update + "a\na = b[0,1]\nb = u + c\nc = 2 * a", "4:5",
       "a cycle among stages: 'a' reads 'b', which reads 'c', which reads 'a'"},
      {"CycleBehindAStage", update + "a\na = b\nb = b + 1", "5:5", "stages: 'b' reads 'b';"},
      {"FixedFieldBeyondTheGrid", periodic + "s = c * u\nu <- u + s[1]", "5:10",
       "reads the fixed field 'c' beyond the grid; give 'c' a boundary"},
      {"UnknownFunction", update + "u(1,0)", "3:6", "put offsets in square brackets"},
      {"FunctionOfAnInteger", update + "ldexp(u, 2)", "3:6", "'ldexp' is not a function"},
      {"TypedFunction", update + "sqrtf(u)", "3:6", "write 'sqrt' for 'sqrtf'"},
      {"TooFewArguments", update + "pow(u)", "3:6", "'pow' is given 1 argument; give it 2"},
      {"Power", update + "u^2", "3:7", "pow(x, y)"},
      {"Semicolon", update + "u;", "3:7", "a statement ends with its line"},
      {"CComment", update + "u // note", "3:8", "a comment starts with #"},
      {"NoOperator", update + "2 u", "3:8", "put an operator before it"},
      {"NoOperatorAtALineBreak", update + "u\n  2 * u", "4:3", "expected a statement"},
      {"BadNumber", update + "2u", "3:6", "'2u' is not a number"},
      {"DecimalComma", update + "0,25 * u", "3:7", "a fraction has a point"},
      {"HugeNumber", update + "1e999", "3:6", "does not fit in f64"},
      {"NumberBeyondF32", update + "1e40 * u", "3:6", "does not fit in f32"},
      {"NumberBelowF32", update + "1e-60 * u", "3:6", "does not fit in f32"},
      {"DefaultOfAField", update + "u\nparam p : f32 = u", "4:17", "must be a finite number"},
      {"OpenParenthesis", update + "(u + 1\ns = u", "3:12", "3:6: note: it was opened here"},
      {"ExtraParenthesis", update + "u + 1)", "3:11", "it closes no '('"},
      {"HalfAChoice", update + "u > 0 ? 1", "3:15", "'condition ? a : b'"},
      {"OperatorBeforeAnUpdate", kHead + "s = u +\nu <- s", "3:8", "expected a value"},
      {"ArrowInAComparison", update + "u<-1 ? 0 : u", "3:7", "write '< -'"},
      {"TypesetMinus", update + "u \xE2\x88\x92 1", "3:8", "outside comments, type only ASCII"},
      {"Utf16", std::string("\xFF\xFEg\0", 4), "1:1", "UTF-16"},
      {"Utf16WithNoMark", std::string("g\0r\0", 4), "1:1", "UTF-16"},
      {"FarOffset", update + "u[0,-1000001]", "3:11", "the limit of 1000000 cells"},
      {"OverflowingOffset", update + "u[0," + repeated("9", 30) + "]", "3:10", "the limit of"},
      {"DeepNesting", update + repeated("(", 100000), "3:262", "the limit of 256 levels"},
      {"ManySigns", update + repeated("-", 100000), "3:261", "the limit of 256 levels"},
      {"LongSum", update + "u" + repeated("+u", 3000), "3:5005", "split it into stages"},
      {"LongName", update + repeated("u", 300), "3:6", "the limit of 256 characters"},
      {"ManyTokens", repeated("+", 400001), "1:400001", "the limit of 400000 tokens"},
      {"LargeFile", repeated(repeated("#", 1024), 4097), "1:1", "the limit of 4 MiB"},
      {"ManyFields", kHead + numbered("field f@ : f32\n", 48), "50:7", "the limit of 48 fields"},
      {"ManyStages", kHead + numbered("s@ = u\n", 1025), "1027:1", "the limit of 1024 stages"},
      {"ManyInputsOfOneLoop", update + "u" + numbered("*p@", 99) + numbered("\nparam p@ : f32", 99),
       "3:1", "the limit of 100 arrays and params"},
      {"MuchInlining",
       mirror + numbered("s@ = s$[1,0,0] + s$[0,1,0] + s$[0,0,1]\n", 100) + "u <- s100", "76:1",
       "the limit of 20000 operations"},
  };
}

void PrintTo(const Mistake& mistake, std::ostream* stream) {
  *stream << mistake.name;
}

using Mistakes = testing::TestWithParam<Mistake>;

TEST_P(Mistakes, AreRefusedWhereTheyAre) {
  const std::string refusal = refusal_of(GetParam().text);
  EXPECT_TRUE(refusal.starts_with(std::string("t.stencil:") + GetParam().place + ": error: "))
      << refusal;
  EXPECT_TRUE(contains(refusal, GetParam().message));
}

INSTANTIATE_TEST_SUITE_P(Each, Mistakes, testing::ValuesIn(mistakes()),
                         testing::PrintToStringParamName());

TEST(Diagnostics, ShowTheLineWithACaret) {
  EXPECT_TRUE(contains(refusal_of("\xEF\xBB\xBFgrid 2\r\nfield u : f32\r\nu <-\tu + lap\r\n"),
                       "\n    3 | u <-    u + lap\n      |             ^~~"));
}

TEST(Diagnostics, ReportEveryLineThatIsWrong) {
  for (const char* lines : {"a = (u\nb = u\nc = u u\n", "a = v\nb = u\nc = w\n"}) {
    const std::string refusal = refusal_of(kHead + lines);
    EXPECT_TRUE(contains(refusal, "t.stencil:3:"));
    EXPECT_FALSE(contains(refusal, "t.stencil:4:"));
    EXPECT_TRUE(contains(refusal, "t.stencil:5:"));
  }
  EXPECT_FALSE(contains(refusal_of(kHead + numbered("s@ = v\n", 30)), "t.stencil:23:"));
}

TEST(Diagnostics, NameOptionsThatAreForC) {
  const std::string text = kHead + "u <- u";
  const char* const word = "X";
  const pp_source c_file = {.path = "more.c", .text = "int n;"};
  const pp_source stencil = {.path = "more.stencil", .text = text.c_str()};
  EXPECT_TRUE(contains(refusal_of(text, {.defines = &word, .define_count = 1}), "-D and -I"));
  EXPECT_TRUE(
      contains(refusal_of(text, {.include_dirs = &word, .include_dir_count = 1}), "-D and -I"));
  EXPECT_TRUE(contains(refusal_of(text, {.more_sources = &c_file, .more_source_count = 1}),
                       "'t.stencil' cannot be linked with 'more.c'"));
  EXPECT_TRUE(contains(
      refusal_of("int n;", {.path = "a.c", .more_sources = &stencil, .more_source_count = 1}),
      "'more.stencil' cannot be linked with 'a.c'"));
}

std::string emitted(const std::string& text, const char* dialect) {
  const Module module = load_text(text);
  pp_function* function = find_run(module);
  std::string code;
  const auto append = [](void* user, const char* part, size_t size) {
    static_cast<std::string*>(user)->append(part, size);
  };
  pp::check(pp_emit(&function, 1, dialect, append, &code));
  return code;
}

TEST(Layout, ChangesNothing) {
  const std::string expected = emitted(kHead + "u <- u[0,1] - 2 * u\n", "ir");
  for (const char* text : {
           "\xEF\xBB\xBFgrid 2\r\nfield u : f32\r\nu <- u[0,1] - 2 * u\r\n",
           "grid 2\rfield u : f32 # a\ru <- u[0,1] - 2 * u",
           "grid\t2 # caf\xE9\n\tfield u:f32 # \xE2\x88\x87\xC2\xB2 \\\nu<-u[ 0 , +1 ]-2.*u \t",
           "grid 2\nfield u : f32\nu <- u[0,1] -  # trailing\n\n  2 * u\n",
           "grid 2\nfield u : f32\nu <- u[0,1]\n  # leading\n  - 2 * u\n",
           "grid 2\nfield u : f32\nu <- (\n  u[0,\n1] - 2\n* u\n)\n",
           "grid 2\nfield u : f32\nu <- \\\r\n  u[0,1] \\ \n - 2e0f * u\n",
       }) {
    EXPECT_EQ(emitted(text, "ir"), expected) << text;
  }
}

TEST(Layout, TheEndingOfTheNameMayBeInCapitals) {
  EXPECT_EQ(refusal_of(kHead + "u <- u", {.path = "HEAT.STENCIL"}), "");
}

TEST(Types, AnF32StencilHasNoF64Arithmetic) {
  const std::string text = kHead +
                           "w = 1/6\nk = u > 0.1 ? 0.1 : w\n"
                           "u <- exp(-0.1 * k[0,1]) + (u < 1) / 3 + pow(u, 1.5) + max(u, 0.1)";
  const std::string code = emitted(text, "opencl-c");
  EXPECT_TRUE(contains(code, "pow("));
  EXPECT_FALSE(contains(code, "fp64"));
  EXPECT_TRUE(contains(emitted(text + " * p\nparam p : f64", "opencl-c"), "fp64"));
}

TEST(Graph, ShowsEveryNodeAndItsOffsets) {
  const std::string wide = numbered(" + u[@,$]", 7);
  const std::string dot = emitted(
      "grid 2\nfield u : f64, boundary mirror\nparam dt : f32 = 0.1\n"
      "lap = u[-1,0] + u[1,0] + u[0,2]\nu <- dt * lap" +
          wide,
      "dot");
  for (const char* line :
       {R"(n0 [label="u\nf64, mirror")", R"(n1 [label="dt = 0.1\nf32")", R"(n2 [label="lap\nf64")",
        R"(n3 [label="next u")", R"(n0 -> n2 [label=" [0,2] [&plusmn;1,0] "];)",
        R"(n0 -> n3 [label=" 7 offsets in\n[1..7,0..6] "];)", "n1 -> n3;", "n2 -> n3;",
        "n3 -> n0 [style=dashed"}) {
    EXPECT_TRUE(contains(dot, line));
  }
}

}  // namespace
}  // namespace pp::test
