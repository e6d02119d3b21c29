#include "frontend/packing.hpp"

#include <algorithm>

namespace pp::compiler::frontend {

std::span<const Token> Packing::extract(std::span<const Token> tokens) {
  const auto is_pack = [](const Token& token) {
    return token.kind == TokenKind::PragmaBegin && token.text == "pack";
  };
  if (std::ranges::none_of(tokens, is_pack)) {
    return tokens;
  }
  std::vector<int64_t> pushed;
  int64_t limit = 0;
  for (size_t i = 0; i < tokens.size(); i++) {
    if (!is_pack(tokens[i])) {
      others_.push_back(tokens[i]);
      continue;
    }
    for (i++; i + 1 < tokens.size() && tokens[i].kind != TokenKind::PragmaEnd; i++) {
      const std::string& word = tokens[i].text;
      if (word == "push") {
        pushed.push_back(limit);
      } else if (word == "pop" && !pushed.empty()) {
        limit = pushed.back();
        pushed.pop_back();
      } else if (is_among(word, "0 1 2 4 8 16")) {
        limit = std::stoi(word);
      } else if (word == ")" && tokens[i - 1].text == "(") {
        limit = 0;
      } else if (!is_among(word, "( , ) pop")) {
        limit = 1;  // What we cannot follow refuses every struct that it might change.
      }
    }
    i -= tokens[i].kind == TokenKind::End ? 1 : 0;
    limits_[others_.size()] = limit;
  }
  return others_;
}

int64_t Packing::at(size_t token) const {
  return std::prev(limits_.upper_bound(token))->second;
}

}  // namespace pp::compiler::frontend
