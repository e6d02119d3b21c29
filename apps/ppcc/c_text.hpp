// The user's names and bytes, as text that means the same in C and in C++.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace pp::apps {

// One literal, or adjacent ones on several lines if it is long.
std::string string_literal(std::string_view bytes);

// `text` with an underscore for each character that an identifier cannot hold.
std::string to_identifier(std::string_view text);

bool is_identifier(std::string_view text);

// The names that one header declares.
class Names {
 public:
  // Whether `name` is neither taken, a keyword, a macro of the C library, nor perfport's own.
  bool is_free(const std::string& name) const;

  // Takes `wanted`, made free by "kernel_" before perfport's prefix, or by underscores after it.
  std::string take(std::string wanted);

 private:
  std::set<std::string> taken_;
};

}  // namespace pp::apps
