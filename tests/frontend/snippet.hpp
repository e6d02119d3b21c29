#pragma once

#include <string>

#include "frontend/frontend.hpp"
#include "ir/verify.hpp"

namespace pp::compiler {

inline Function lower_file(const SourceOptions& options) {
  Function function = SourceFile(options).lower("f");
  verify(function.body);
  return function;
}

inline Function lower_snippet(const std::string& text) {
  return lower_file({.path = "t.c", .text = text});
}

// The message with which lowering `f` fails, or "accepted".
inline std::string refusal_of(const SourceOptions& options) {
  try {
    lower_file(options);
    return "accepted";
  } catch (const Error& error) {
    return error.what();
  }
}

// A function whose parameters most snippets can do with. The statements start on line 2.
inline std::string in_function(const std::string& statements) {
  return "void f(int n, int m, int *a, float *x, double s) {\n" + statements + "\n}";
}

}  // namespace pp::compiler
