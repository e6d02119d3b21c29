#include "emit/wgsl/library.hpp"

#include <map>
#include <set>
#include <vector>

namespace pp::compiler::wgsl {
namespace {

// Each declaration is a paragraph, and its name is the first that starts with "pp_". One that says
// `Real` stands for an f32 and an f64 version.
constexpr std::string_view kLibrary =
#include "wgsl_library.inc"
    ;

std::string without_comments(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    kept += line.substr(line.find_first_not_of(' ')).starts_with("//") ? "" : line;
    text.remove_prefix(line.size());
  }
  return kept;
}

std::string instantiated(std::string text, std::string_view type) {
  constexpr std::string_view kGeneric = "Real";
  for (size_t at = 0; (at = text.find(kGeneric, at)) != std::string::npos;) {
    text.replace(at, kGeneric.size(), type);
  }
  return text;
}

std::vector<std::string_view> names_in(std::string_view text) {
  std::vector<std::string_view> names;
  for (size_t at = 0; (at = text.find("pp_", at)) != std::string_view::npos;) {
    const size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_", at);
    at += names.emplace_back(text.substr(at, end - at)).size();
  }
  return names;
}

const std::map<std::string, std::string, std::less<>>& declarations() {
  static const auto all = [] {
    std::map<std::string, std::string, std::less<>> found;
    for (size_t at = 0, end = 0; (end = kLibrary.find("\n\n", at)) != std::string_view::npos;
         at = end + 2) {
      const std::string paragraph = without_comments(kLibrary.substr(at, end + 1 - at));
      for (const std::string_view type : {"f32", "f64"}) {
        const std::string text = instantiated(paragraph, type);
        if (const std::vector<std::string_view> names = names_in(text); !names.empty()) {
          found.emplace(names[0], text);
        }
      }
    }
    return found;
  }();
  return all;
}

void add_needs(std::string_view code, std::set<std::string_view>& added, std::string& text) {
  for (const std::string_view name : names_in(code)) {
    const auto found = declarations().find(name);
    if (found != declarations().end() && added.insert(found->first).second) {
      add_needs(found->second, added, text);
      text += found->second;
    }
  }
}

}  // namespace

bool library_has(std::string_view name) {
  return declarations().contains(name);
}

std::string library_for(std::string_view code) {
  std::set<std::string_view> added;
  std::string text;
  add_needs(code, added, text);
  return text;
}

}  // namespace pp::compiler::wgsl
