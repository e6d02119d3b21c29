// What a bundle holds, and its file format. docs/bundles.md specifies both.
#pragma once

#include "frontend/token.hpp"
#include "schedule/recipe.hpp"

namespace pp::compiler {

// What a call must be like for a general variant to be right. Loops are numbered as in its nest.
struct Guards {
  std::vector<int> independent_loops;
  std::vector<int> nonempty_loops;
  bool checks_indices = false;  // otherwise none may need a check
};

struct StoredVariant {
  std::string choice;  // it is right wherever the compiler would make this choice itself
  bool is_general = false;
  Guards guards;  // if it is general, it is also right wherever these hold
  Recipe recipe;
};

struct StoredNest {
  std::string interface;  // all that its code assumes of the host's side
  std::vector<StoredVariant> variants;
};

// One function, compiled for one target. Its entries take a binding for each of the loop's
// pointers, then the results, then the scratch.
struct Binary {
  std::string function;
  std::string plugin;
  std::string dialect;
  std::string target;
  int64_t shuffle_width = 0;
  std::vector<StoredNest> nests;
  std::string code;
};

struct Bundle {
  std::string path;  // of the source, for messages
  pp_fp_mode fp = PP_FP_FUSED;
  std::vector<frontend::Token> tokens;
  std::vector<Binary> binaries;
};

constexpr size_t kMaxBundleBytes = size_t{1} << 30;

// Whether the bytes start as a bundle does.
bool is_bundle(std::string_view bytes);

std::string encode_bundle(const Bundle& bundle);

// `name` is for messages.
Bundle decode_bundle(std::string_view bytes, const std::string& name);

}  // namespace pp::compiler
