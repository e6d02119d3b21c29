#include "embedding.hpp"

#include <filesystem>
#include <stdexcept>

#include "c_text.hpp"
#include "common/tool.hpp"

namespace pp::apps {
namespace {

std::string escape_for_make(const std::string& path) {
  std::string text;
  for (const char letter : path) {
    if (letter == '\n') {
      throw std::runtime_error("a depfile cannot name " + quote(path) + ", which has a line break");
    }
    if (letter == '$') {
      text += '$';
    } else if (letter == ' ' || letter == '#') {
      text += '\\';
    }
    text += letter;
  }
  return text;
}

}  // namespace

std::string embedded_symbol(const std::string& path) {
  const std::filesystem::path file = std::filesystem::absolute(path).lexically_normal();
  return "pp_load_" + to_identifier(file.stem().string()) + "_" +
         std::to_string(std::hash<std::string>()(file.string()));
}

// Compilers read a long string many times faster than a list of numbers.
std::string make_embedded_source(const std::string& symbol, const std::string& name,
                                 std::string_view bundle) {
  const std::string function = "pp_status " + symbol + "(pp_context* context, pp_module** loaded)";
  return "/* A bundle, written by ppcc. Do not edit. */\n"
         "#include <perfport/call.h>\n\n"
         "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
         "static const char pp_bundle[] =\n    " +
         string_literal(bundle) + ";\n\nPP_EXTERN_ " + function + ";\n\n" + function + " {\n" +
         "  return pp_load_embedded_(context, " + string_literal(name) +
         ", pp_bundle, sizeof pp_bundle - 1, loaded);\n}\n";
}

std::string make_depfile(const std::string& output, const std::vector<std::string>& inputs) {
  std::string rule = escape_for_make(output) + ":";
  std::string empty_rules;  // So that make goes on when a header has been deleted.
  for (const std::string& input : inputs) {
    rule += " \\\n  " + escape_for_make(input);
    empty_rules += escape_for_make(input) + ":\n";
  }
  return rule + "\n" + empty_rules;
}

}  // namespace pp::apps
