#include "source.hpp"

#include <algorithm>
#include <set>

namespace pp::webgpu {
namespace {

bool is_in_word(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9') || letter == '_' || (letter & 0x80) != 0;
}

// Block comments nest.
size_t comment_length(std::string_view text) {
  if (text.starts_with("//")) {
    return std::min(text.find_first_of("\n\v\f\r"), text.size());
  }
  size_t at = 0;
  for (int depth = 0; at < text.size() && (depth > 0 || (at == 0 && text.starts_with("/*")));) {
    const int change = text.substr(at, 2) == "/*" ? 1 : text.substr(at, 2) == "*/" ? -1 : 0;
    depth += change;
    at += change != 0 ? 2 : 1;
  }
  return at;
}

std::vector<std::string_view> tokenise(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    size_t length = comment_length(text);
    if (length == 0) {
      length = std::max<size_t>(std::ranges::find_if_not(text, is_in_word) - text.begin(), 1);
      if (static_cast<unsigned char>(text[0]) > ' ') {
        tokens.push_back(text.substr(0, length));
      }
    }
    text.remove_prefix(length);
  }
  return tokens;
}

std::string_view name_in(Tokens tokens) {
  constexpr std::string_view kKeywords[] = {"alias", "const", "fn", "override", "struct", "var"};
  if (tokens.size() < 2 || std::ranges::count(kKeywords, tokens[0]) == 0) {
    return {};
  }
  const size_t place = tokens[1] == "<" ? std::ranges::find(tokens, ">") - tokens.begin() + 1 : 1;
  return place < tokens.size() ? tokens[place] : "";
}

Declaration take_declaration(Tokens& rest) {
  const Tokens all = rest;
  Declaration declaration{.attributes = take_attributes(rest)};
  const auto is_end = [](std::string_view token) { return token == ";" || token == "{"; };
  size_t last = std::ranges::find_if(rest, is_end) - rest.begin();
  last += last < rest.size() && rest[last] == "{" ? find_closing(rest.subspan(last)) : 0;
  declaration.tokens = rest.first(std::min(last + 1, rest.size()));
  declaration.name = name_in(declaration.tokens);
  rest = rest.subspan(declaration.tokens.size());
  declaration.text = spanned_text(all.first(all.size() - rest.size()));
  return declaration;
}

// A local variable or a parameter may hide a binding, which then need not exist.
std::set<std::string_view> find_mentions(Tokens tokens) {
  std::set<std::string_view> words;
  for (size_t i = 1; i < tokens.size(); i++) {
    const std::string_view before = tokens[i - 1];
    const bool is_declared =
        before == "let" || before == "var" ||
        (i + 1 < tokens.size() && tokens[i + 1] == ":" && tokens[0] == "struct");
    if (before != "." && !is_declared) {
      words.insert(tokens[i]);
    }
  }
  return words;
}

}  // namespace

bool Declaration::mentions(std::string_view word) const {
  return std::ranges::find(tokens, word) != tokens.end();
}

Source::Source(std::string text) : text_(std::move(text)), tokens_(tokenise(text_)) {
  for (Tokens rest = tokens_; !rest.empty();) {
    declarations_.push_back(take_declaration(rest));
    numbers_[declarations_.back().name] = declarations_.size() - 1;
  }
  numbers_.erase("");
}

bool Source::is_too_deep() const {
  constexpr size_t kMaxDepth = 2000;
  constexpr size_t kBracket = 10;
  const auto is_one_of = [](std::string_view token, std::string_view letters) {
    return token.size() == 1 && letters.find(token[0]) != std::string_view::npos;
  };
  std::vector<size_t> starts = {0};  // the depth just inside each open bracket
  size_t depth = 0;
  std::string_view before;
  for (const std::string_view token : tokens_) {
    if (before == "}" && token != "else") {
      depth = starts.back();
    }
    if (is_one_of(token, "([{")) {
      starts.push_back(depth += kBracket);
    } else if (is_one_of(token, ")]}") && starts.size() > 1) {
      depth = starts.back() - kBracket + 1;
      starts.pop_back();
    } else if (is_one_of(token, ",;")) {
      depth = starts.back();
    } else if (is_one_of(token, "+-*/%&|^<>!~.")) {
      depth++;
    }
    if (depth > kMaxDepth) {
      return true;
    }
    before = token;
  }
  return false;
}

const Declaration* Source::find(std::string_view name) const {
  const auto found = numbers_.find(name);
  return found != numbers_.end() ? &declarations_[found->second] : nullptr;
}

std::vector<const Declaration*> Source::needed_by(const Declaration& root) const {
  std::set<const Declaration*> needed = {&root};
  for (std::vector pending = {&root}; !pending.empty();) {
    const Declaration& next = *pending.back();
    pending.pop_back();
    for (const std::string_view word : find_mentions(next.tokens)) {
      // Nothing can call another entry point.
      const Declaration* other = find(word);
      if (other != nullptr && !other->attributes.contains("compute") &&
          needed.insert(other).second) {
        pending.push_back(other);
      }
    }
  }
  for (const Declaration& each : declarations_) {
    if (each.name.empty() && (each.mentions("enable") || each.mentions("diagnostic"))) {
      needed.insert(&each);
    }
  }
  return {needed.begin(), needed.end()};
}

std::map<std::string_view, Tokens> take_attributes(Tokens& tokens) {
  std::map<std::string_view, Tokens> attributes;
  while (tokens.size() >= 2 && tokens[0] == "@") {
    Tokens& arguments = attributes[tokens[1]];
    tokens = tokens.subspan(2);
    if (!tokens.empty() && tokens[0] == "(") {
      const size_t closing = find_closing(tokens);
      arguments = tokens.subspan(1, closing - 1);
      tokens = tokens.subspan(std::min(closing + 1, tokens.size()));
    }
  }
  return attributes;
}

size_t find_closing(Tokens tokens) {
  const std::string_view closing = tokens[0] == "(" ? ")" : "}";
  size_t at = 1;
  for (int depth = 1; at < tokens.size(); at++) {
    depth += tokens[at] == tokens[0] ? 1 : tokens[at] == closing ? -1 : 0;
    if (depth == 0) {
      break;
    }
  }
  return at;
}

std::string_view spanned_text(Tokens tokens) {
  return tokens.empty() ? std::string_view()
                        : std::string_view(tokens.front().begin(), tokens.back().end());
}

}  // namespace pp::webgpu
