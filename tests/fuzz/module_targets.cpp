#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <string>

#include "common/handles.hpp"
#include "targets.hpp"

namespace pp::fuzz {
namespace {

bool is_taken(pp_status status) {
  if (status == PP_ERROR_INTERNAL) {
    throw std::logic_error(pp_last_error());
  }
  return status == PP_OK;
}

bool try_module(const std::string& bytes, const char* path = "input") {
  const pp_module_desc desc{
      .struct_size = sizeof desc, .path = path, .text = bytes.c_str(), .text_size = bytes.size()};
  pp_module* loaded = nullptr;
  if (!is_taken(pp_module_load(nullptr, &desc, &loaded))) {
    return false;
  }
  const apps::Module module(loaded);
  bool takes_all = true;
  for (size_t index = 0; index < pp_module_count_definitions(loaded); index++) {
    const auto definition = apps::query<pp_definition>(pp_module_get_definition, loaded, index);
    pp_function* function = nullptr;
    const bool is_entry = is_taken(pp_module_find_function(loaded, definition.name, &function));
    takes_all = takes_all && (is_entry || definition.is_static != 0);
  }
  return takes_all;
}

// With no -I, only a quoted name can lead to the disk, which random names must not wander over.
bool includes_only_built_in_headers(std::string text) {
  std::erase_if(text, [](unsigned char byte) {
    return std::isspace(byte) != 0 || byte == '\\' || byte == '#';
  });
  constexpr std::string_view kWord = "include";
  for (size_t at = text.find(kWord); at != std::string::npos; at = text.find(kWord, at + 1)) {
    if (text[at + kWord.size()] != '<') {
      return false;
    }
  }
  return true;
}

// The offset past the space that ends the `count`th word.
size_t skip_words(std::string_view text, int count) {
  size_t at = 0;
  for (; count > 0; count--) {
    at = std::min(text.find(' ', at), text.size() - 1) + 1;
  }
  return at;
}

}  // namespace

bool try_source(std::string_view text) {
  const std::string source(text);
  return includes_only_built_in_headers(source) && try_module(source);
}

bool try_stencil(std::string_view text) {
  return try_module(std::string(text), "input.stencil");
}

bool try_bundle(std::string_view bytes) {
  if (!bytes.starts_with("\x89p")) {
    return false;
  }
  try_module(std::string(bytes));
  const std::string start(bytes.substr(0, skip_words(bytes, 3)));  // the magic and the version
  const std::string content(bytes.substr(skip_words(bytes, 5)));
  return try_module(start + std::to_string(XXH64(content.data(), content.size(), 0)) + ' ' +
                    std::to_string(content.size()) + ' ' + content);
}

}  // namespace pp::fuzz
