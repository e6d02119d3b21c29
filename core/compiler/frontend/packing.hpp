// `#pragma pack`, which may stand anywhere and holds to the end of the file.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "frontend/token.hpp"

namespace pp::compiler::frontend {

class Packing {
 public:
  // Notes the pragmas, and gives the other tokens, which last as long as this and `tokens` both do.
  std::span<const Token> extract(std::span<const Token> tokens);

  // The limit on members' alignment at one of those tokens, or 0.
  int64_t at(size_t token) const;

 private:
  std::vector<Token> others_;
  std::map<size_t, int64_t> limits_ = {{0, 0}};  // each from that token on
};

}  // namespace pp::compiler::frontend
