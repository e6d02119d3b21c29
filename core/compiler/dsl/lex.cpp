#include "dsl/lex.hpp"

#include "dsl/limits.hpp"
#include "support/letters.hpp"
#include "support/provenance.hpp"

namespace pp::compiler::dsl {
namespace {

using frontend::Token;
using frontend::TokenKind;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
// The last few are only for the parser to explain.
constexpr std::string_view kPairs = "<- <= >= == != && || ** // /* += -= *= /= :=";

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

// It takes in whatever letters follow, so that `2u` is one bad number.
size_t number_length(std::string_view rest) {
  size_t length = 1;
  for (; length < rest.size(); length++) {
    const char letter = rest[length];
    const bool is_exponent_sign =
        (letter == '+' || letter == '-') && (rest[length - 1] == 'e' || rest[length - 1] == 'E');
    if (!is_word_letter(letter) && letter != '.' && !is_exponent_sign) {
      break;
    }
  }
  return length;
}

class Lexer {
 public:
  Lexer(const std::string& path, std::string_view bytes)
      : path_(std::make_shared<const std::string>(path)) {
    refuse_unreadable(bytes);
    bytes.remove_prefix(bytes.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
    file_->bytes = bytes;
    provenance_ = std::make_shared<const Provenance>(Provenance{file_});
  }

  std::vector<Token> run() {
    const std::string_view bytes = file_->bytes;
    while (at_ < bytes.size()) {
      const std::string_view rest = bytes.substr(at_);
      if (rest[0] == '\n' || rest[0] == '\r') {
        at_ += rest.starts_with("\r\n") ? 2 : 1;
        file_->line_starts.push_back(static_cast<uint32_t>(at_));
      } else if (rest[0] == '#') {
        at_ += std::min(rest.find_first_of("\r\n"), rest.size());
      } else if (is_blank(rest)) {
        at_++;
      } else {
        add_token(rest);
      }
    }
    tokens_.push_back({TokenKind::End, "", here()});
    return std::move(tokens_);
  }

 private:
  Position here() const {
    return {path_, static_cast<uint32_t>(file_->line_starts.size()),
            static_cast<uint32_t>(at_ - file_->line_starts.back() + 1), provenance_};
  }

  void refuse_unreadable(std::string_view bytes) const {
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
      throw SourceError(here(), "the file is encoded as UTF-16 or UTF-32; save it as UTF-8");
    }
    if (bytes.find('\0') != std::string_view::npos) {
      throw SourceError(here(), "a NUL byte: this is a binary or UTF-16 file; save it as UTF-8");
    }
    if (bytes.size() > frontend::kMaxSourceBytes) {
      throw SourceError(here(), cat("the file is larger than the limit of ",
                                    frontend::kMaxSourceBytes >> 20, " MiB; shorten it"));
    }
  }

  // A line needs no backslash to go on, but may end in one.
  static bool is_blank(std::string_view rest) {
    if (rest[0] != '\\') {
      return rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\f' || rest[0] == '\v';
    }
    const size_t next = rest.find_first_not_of(" \t", 1);
    return next == std::string_view::npos || rest[next] == '\n' || rest[next] == '\r';
  }

  void add_token(std::string_view rest) {
    if (rest[0] < ' ' || rest[0] > '~') {
      throw SourceError(here(),
                        "a stray character, such as a non-breaking space, a typeset minus or a "
                        "Greek letter; outside comments, type only ASCII");
    }
    TokenKind kind = TokenKind::Punctuator;
    size_t length = frontend::is_among(rest.substr(0, 2), kPairs) ? 2 : 1;
    if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
      kind = TokenKind::Number;
      length = number_length(rest);
    } else if (is_word_letter(rest[0])) {
      kind = TokenKind::Word;
      length = std::ranges::find_if_not(rest, is_word_letter) - rest.begin();
    }
    if (length > kMaxTokenBytes) {
      throw SourceError(here(), cat("a name or a number is longer than the limit of ",
                                    kMaxTokenBytes, " characters; shorten it"));
    }
    if (tokens_.size() == kMaxTokens) {
      throw SourceError(
          here(), cat("the file has more than the limit of ", kMaxTokens, " tokens; shorten it"));
    }
    tokens_.push_back({kind, std::string(rest.substr(0, length)), here()});
    at_ += length;
  }

  std::shared_ptr<const std::string> path_;
  std::shared_ptr<WrittenFile> file_ = std::make_shared<WrittenFile>();
  std::shared_ptr<const Provenance> provenance_;
  size_t at_ = 0;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> lex(const std::string& path, std::string_view bytes) {
  return Lexer(path, bytes).run();
}

}  // namespace pp::compiler::dsl
