// What a source file may not exceed. Each is far above real code, and keeps the time, the memory
// and the stack that compiling takes bounded.
#pragma once

#include <cstddef>

#include "support/error.hpp"

namespace pp::compiler::frontend {

constexpr size_t kMaxSourceBytes = size_t{4} << 20;  // a file with all that it includes
constexpr size_t kMaxIncludes = 4096;                // #include directives carried out
constexpr size_t kMaxIncludeDepth = 64;
constexpr size_t kMaxTokenBytes = 65536;
constexpr size_t kMaxMacroDepth = 128;         // macros within macros or their arguments
constexpr size_t kMaxMacroHandovers = 1024;    // in a row, from a macro to the one that it names
constexpr size_t kMaxMacroTokens = 2'000'000;  // read or made by all expansions together
constexpr size_t kMaxNesting = 256;            // statements, brackets, declarators, prefixes
constexpr size_t kMaxInlinedNesting = 512;     // the same, through calls and early exits
constexpr size_t kMaxExpressionDepth = 2500;   // operators in a chain such as a + b + c
constexpr size_t kMaxInlineDepth = 64;         // calls within calls
constexpr size_t kMaxOperations = 500'000;     // in an entry point, with its calls inlined
constexpr size_t kMaxErrors = 20;              // reported by one run
constexpr int64_t kMaxObjectBytes = int64_t{1} << 47;    // of an array or a struct
constexpr int64_t kMaxInitialBytes = int64_t{64} << 20;  // up to a table's last given element

// Counts one level of recursion for as long as it lives.
class NestingGuard {
 public:
  NestingGuard(size_t& depth, size_t limit, const Position& position) : depth_(depth) {
    check(depth + 1, limit, position);
    depth_++;
  }
  ~NestingGuard() { depth_--; }
  NestingGuard(const NestingGuard&) = delete;
  NestingGuard& operator=(const NestingGuard&) = delete;

  static void check(size_t depth, size_t limit, const Position& position) {
    if (depth > limit) {
      throw SourceError(position, cat("nesting is deeper than the limit of ", limit,
                                      " levels; flatten the code"));
    }
  }

 private:
  size_t& depth_;
};

}  // namespace pp::compiler::frontend
