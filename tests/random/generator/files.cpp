// What lets a program be spread over two files.
#include <algorithm>
#include <string>
#include <utility>

#include "random/generator/builder.hpp"

namespace pp::test::random {

// For what cannot be copied into each file that uses it.
const char* Builder::linkage() {
  return has_two_files_ || dice_.percent(50) ? "" : "static ";
}

// Unless it is static, one file defines it and the other has `declaration`.
void Builder::add_linked(Object object, const std::string& declaration) {
  if (has_two_files_ && !object.declaration.starts_with("static")) {
    object.foreign = declaration;
    object.is_in_second_file = dice_.percent(65);
  }
  program_.objects.push_back(std::move(object));
}

// A static name that means something else in each file.
Value Builder::file_constant() {
  const bool is_function = dice_.percent(40);
  const std::string name = (is_function ? "get_own" : "own") + suffix_;
  if (std::none_of(program_.objects.begin(), program_.objects.end(),
                   [&](const Object& object) { return object.name == name; })) {
    const char* pattern = is_function
                              ? "static int $0(void) { return $1; }"
                              : dice_.pick({"static int $0 = $1;", "static const int $0 = $1;"});
    program_.objects.push_back({.name = name,
                                .declaration = format(pattern, {name, "3"}),
                                .foreign = format(pattern, {name, "7"})});
  }
  return {is_function ? name + "()" : name, Type::I32, {3, 7}};
}

}  // namespace pp::test::random
