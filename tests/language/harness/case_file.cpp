#include "language/harness/case_file.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "support/files.hpp"

namespace pp::test {
namespace {

Words split_words(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), std::istream_iterator<std::string>()};
}

void apply_flag(const std::string& flag, Call& call) {
  static const std::map<std::string, pp_fp_mode> modes = {
      {"exact", PP_FP_EXACT}, {"fused", PP_FP_FUSED}, {"reorder", PP_FP_REORDER}};
  static const std::map<std::string, bool Call::*> switches = {
      {"resident", &Call::resident}, {"skewed", &Call::skewed}, {"large", &Call::large},
      {"huge", &Call::huge},         {"racy", &Call::racy},     {"checked", &Call::checked},
      {"tiny", &Call::tiny},         {"twice", &Call::twice},   {"cpu", &Call::cpu},
      {"compiles", &Call::compiles}, {"costly", &Call::costly}};
  if (modes.contains(flag)) {
    call.fp = modes.at(flag);
  } else if (switches.contains(flag)) {
    call.*switches.at(flag) = true;
  } else if (flag == "tol=zeros") {
    call.tolerance = kEitherZero;
  } else if (flag.starts_with("tol=")) {
    call.tolerance = std::stod(flag.substr(flag.find('=') + 1));
  } else {
    throw std::invalid_argument("unknown flag " + flag);
  }
}

void apply(const Words& flags, const Words& values, Call& call) {
  for (const std::string& flag : flags) {
    apply_flag(flag, call);
  }
  for (const std::string& value : values) {
    const std::size_t equals = value.find('=');
    if (equals == std::string::npos) {
      throw std::invalid_argument("expected NAME=VALUE, not " + value);
    }
    call.values[value.substr(0, equals)] = value.substr(equals + 1);
  }
}

// Splits "const double (*a)[m]" or "static int f" into its type and name.
DeclaredParameter parse_declaration(const std::string& text) {
  std::string head = text.substr(0, text.find('['));
  std::replace_if(
      head.begin(), head.end(), [](char c) { return c == '*' || c == '(' || c == ')'; }, ' ');
  Words words = split_words(head);
  std::erase_if(words, [](const std::string& word) {
    return word == "const" || word == "restrict" || word == "__restrict" ||
           word == "__restrict__" || word == "static";
  });
  if (words.size() < 2) {
    throw std::invalid_argument("cannot read the declaration '" + text + "'");
  }
  DeclaredParameter declared{.name = words.back(),
                             .is_array = text.find_first_of("*[") != std::string::npos};
  words.pop_back();
  for (const std::string& word : words) {
    declared.type += (declared.type.empty() ? "" : " ") + word;
  }
  return declared;
}

// Takes a file's lines in turn. A case is its notation, a header that ends in "{", and a body that
// ends at a line holding only "}".
class Parser {
 public:
  explicit Parser(std::filesystem::path file) : file_(std::move(file)) {}

  void add_line(const std::string& line, int number) {
    if (line.ends_with("// refused")) {
      case_.refused_lines.push_back(number);
    }
    if (line.starts_with("//")) {
      add_comment(line.substr(2), number);
    } else if (in_case() && case_.function.empty()) {
      add_header(line.substr(0, line.find("//")));
    } else if (in_case() && line == "}") {
      end_case();
    }
  }

  std::vector<Case> finish() {
    if (in_case()) {
      throw std::invalid_argument("the last case does not end");
    }
    for (Case& test_case : cases_) {
      test_case.more_sources = more_sources_;
    }
    return std::move(cases_);
  }

 private:
  bool in_case() const { return !case_.calls.empty() || case_.refusal.has_value(); }

  void add_comment(const std::string& comment, int number) {
    const std::size_t colon = comment.find(':');
    Words flags = split_words(comment.substr(0, colon));
    if (colon == std::string::npos || flags.empty()) {
      return;
    }
    const std::string keyword = flags.front();
    flags.erase(flags.begin());
    const Words words = split_words(comment.substr(colon + 1));
    if (keyword == "args") {
      apply(flags, words, defaults_);
    } else if (keyword == "run") {
      Call& call = case_.calls.emplace_back(defaults_);
      call.line = number;
      apply(flags, words, call);
    } else if (keyword == "globals") {
      case_.globals.insert(case_.globals.end(), words.begin(), words.end());
    } else if (keyword == "sources") {
      for (const std::string& word : words) {
        more_sources_.push_back(file_.parent_path() / word);
      }
    } else if (keyword == "refuse") {
      (case_.calls.empty() ? case_.refusal : case_.calls.back().refusal) = words;
    } else if (keyword == "explain") {
      if (case_.calls.empty()) {
        throw std::invalid_argument("'explain' must follow 'run'");
      }
      case_.calls.back().explanation = words;
    }
  }

  void add_header(const std::string& text) {
    header_ += text + " ";
    if (text.find('{') == std::string::npos) {
      return;
    }
    const std::size_t open = header_.find('(');
    const DeclaredParameter function = parse_declaration(header_.substr(0, open));
    case_.function = function.name;
    case_.result_type = function.type;
    std::istringstream list(header_.substr(open + 1, header_.rfind(')') - open - 1));
    for (std::string item; !case_.refusal && std::getline(list, item, ',') && item != "void";) {
      case_.parameters.push_back(parse_declaration(item));
    }
  }

  void end_case() {
    if (case_.refusal && (case_.refused_lines.empty() || !case_.calls.empty())) {
      throw std::invalid_argument("a refused function needs a '// refused' line, and no calls");
    }
    case_.file = file_;
    cases_.push_back(std::exchange(case_, {}));
    defaults_ = {};
    header_.clear();
  }

  std::filesystem::path file_;
  std::vector<std::filesystem::path> more_sources_;
  std::vector<Case> cases_;
  Case case_;
  Call defaults_;
  std::string header_;
};

std::vector<Case> read_all_cases() {
  const std::filesystem::directory_iterator folder(source_dir() / "tests/language/cases");
  std::vector<Case> cases;
  for (const auto& file : std::set<std::filesystem::path>(begin(folder), end(folder))) {
    if (file.extension() == ".c") {
      const std::vector<Case> found = parse_cases(file, read_file(file));
      cases.insert(cases.end(), found.begin(), found.end());
    }
  }
  return cases;
}

}  // namespace

std::vector<Case> parse_cases(const std::filesystem::path& file, const std::string& text) {
  Parser parser(file);
  std::istringstream lines(text);
  int number = 0;
  try {
    for (std::string line; std::getline(lines, line);) {
      parser.add_line(line, ++number);
    }
    return parser.finish();
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(file.string() + ":" + std::to_string(number) + ": " + error.what());
  }
}

const std::vector<Case>& all_cases() {
  static const std::vector<Case> cases = read_all_cases();
  return cases;
}

}  // namespace pp::test
