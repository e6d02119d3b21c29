#include "frontend/source_text.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "frontend/limits.hpp"
#include "frontend/token.hpp"
#include "support/letters.hpp"

namespace pp::compiler::frontend {
namespace {

// Stands in for a byte that C allows only in comments and literals; the parser calls it stray.
constexpr char kStray = '@';

constexpr const char* kBinaryFile =
    "a NUL byte: this is a binary or UTF-16 file, not C; save it as UTF-8";

bool is_printable(char letter) {
  return letter >= ' ' && letter <= '~';
}

size_t newline_length(std::string_view rest) {
  if (rest.starts_with("\r\n")) {
    return 2;
  }
  return rest.starts_with('\n') || rest.starts_with('\r') ? 1 : 0;
}

// The word after any spaces at `at`, which moves past it.
std::string_view next_word(std::string_view text, size_t& at) {
  const size_t start = std::min(text.find_first_not_of(' ', at), text.size());
  at = start;
  while (at < text.size() && is_word_letter(text[at])) {
    at++;
  }
  return text.substr(start, at - start);
}

// Text pasted from a web page or a PDF has characters that only look like spaces. They would make
// a directive a foreign pragma, and its loop serial.
bool is_directive_with_strays(std::string line) {
  if (line.find(kStray) == std::string::npos) {
    return false;
  }
  std::ranges::replace(line, kStray, ' ');
  size_t at = line.find_first_not_of(' ');
  return at != std::string::npos && line[at++] == '#' && next_word(line, at) == "pragma" &&
         is_among(next_word(line, at), "omp acc pack");
}

// The offset past the literal that opens at `start`, or 0 if its line does not close it.
size_t end_of_literal(std::string_view text, size_t start) {
  for (size_t at = start + 1; at < text.size() && text[at] != '\n'; at++) {
    if (text[at] == text[start]) {
      return at + 1;
    }
    at += text[at] == '\\' ? 1 : 0;
  }
  return 0;
}

}  // namespace

std::string read_source(const std::string& path, size_t (*limit)(std::string_view start)) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  std::string bytes;
  char chunk[16384];
  while (file && bytes.size() <= (limit != nullptr ? limit(bytes) : kMaxSourceBytes)) {
    const size_t count = std::fread(chunk, 1, sizeof chunk, file.get());
    bytes.append(chunk, count);
    if (count < sizeof chunk) {
      break;
    }
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw Error(PP_ERROR_NOT_FOUND,
                cat("cannot read '", path, "': ", std::generic_category().message(errno)));
  }
  return bytes;
}

void SourceText::Letters::push(char letter, uint32_t origin) {
  text += letter;
  origins.push_back(origin);
}

void SourceText::Letters::replace(size_t start, size_t length, std::string_view with) {
  const uint32_t origin = origins[start];
  const auto first = origins.begin() + static_cast<ptrdiff_t>(start);
  origins.insert(origins.erase(first, first + static_cast<ptrdiff_t>(length)), with.size(), origin);
  text.replace(start, length, with);
}

SourceText::SourceText(const std::string& path, std::string_view bytes,
                       std::optional<Position> included_at)
    : path_(std::make_shared<const std::string>(path)), size_(bytes.size()) {
  if (bytes.size() > kMaxSourceBytes) {
    throw SourceError(position_at(0), bytes.find('\0') != std::string_view::npos
                                          ? kBinaryFile
                                          : cat("the file is larger than the limit of ",
                                                kMaxSourceBytes >> 20, " MiB; split it"));
  }
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    throw SourceError(position_at(0), "the file is encoded as UTF-16 or UTF-32; save it as UTF-8");
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) {
    bytes.remove_prefix(3);
  }
  file_->bytes = bytes;
  file_->included_at = std::move(included_at);
  provenance_ = std::make_shared<const Provenance>(Provenance{file_});
  const Letters source = splice_lines(bytes);
  for (size_t at = 0; at < source.text.size(); at++) {
    Letters line;
    std::string written;
    at = read_line(source, at, line, written);
    rewrite_directive(line, written);
    add_line(line, source.origins[at]);
  }
}

Position SourceText::position_at(size_t offset) const {
  const std::vector<uint32_t>& starts = file_->line_starts;
  const auto after = std::upper_bound(starts.begin(), starts.end(), offset);
  return {path_, static_cast<uint32_t>(after - starts.begin()),
          static_cast<uint32_t>(offset - *(after - 1) + 1), provenance_};
}

Position SourceText::position(size_t line, size_t column) const {
  const size_t start = text_lines_[std::clamp<size_t>(line, 1, text_lines_.size()) - 1];
  const size_t offset = start + std::max<size_t>(column, 1) - 1;
  return position_at(origins_[std::min(offset, origins_.size() - 1)]);
}

std::string SourceText::as_written(size_t line, const std::string& part) const {
  const auto written = written_.find(line);
  if (written == written_.end() || part.find(kStray) == std::string::npos) {
    return part;
  }
  const std::string& bytes = written->second;
  const auto found =
      std::search(bytes.begin(), bytes.end(), part.begin(), part.end(), [](char byte, char letter) {
        return letter == byte || (letter == kStray && !is_printable(byte));
      });
  return found == bytes.end() ? part : bytes.substr(found - bytes.begin(), part.size());
}

// The result ends in a newline, and has no other kind than '\n'.
SourceText::Letters SourceText::splice_lines(std::string_view bytes) {
  Letters source;
  for (size_t at = 0; at < bytes.size();) {
    const bool is_backslash = bytes[at] == '\\';
    const size_t end =
        is_backslash ? std::min(bytes.find_first_not_of(" \t", at + 1), bytes.size()) : at;
    const size_t newline = newline_length(bytes.substr(end));
    if (newline == 0 || !is_backslash) {
      source.push(newline == 0 ? bytes[at] : '\n', at);
    }
    at = newline == 0 ? at + 1 : end + newline;
    if (newline != 0) {
      file_->line_starts.push_back(at);
    }
  }
  if (!source.text.ends_with('\n')) {
    source.push('\n', bytes.size());
  }
  return source;
}

// Gives the offset of the newline that ends the line. `written` gets its bytes, less comments.
size_t SourceText::read_line(const Letters& source, size_t at, Letters& line,
                             std::string& written) const {
  const std::string_view text = source.text;
  while (text[at] != '\n') {
    if (text.substr(at).starts_with("//")) {
      return text.find('\n', at);
    }
    if (text.substr(at).starts_with("/*")) {
      const size_t end = text.find("*/", at + 2);
      if (end == std::string_view::npos) {
        throw SourceError(position_at(source.origins[at]), "unterminated comment; end it with */");
      }
      line.push(' ', source.origins[at]);
      written += ' ';
      at = end + 2;
    } else {
      const size_t end = read_token(source, at, line);
      written += text.substr(at, end - at);
      at = end;
    }
  }
  return at;
}

// Copies a word, a literal or one character, and gives the offset past it.
size_t SourceText::read_token(const Letters& source, size_t at, Letters& line) const {
  const std::string_view text = source.text;
  const char first = text[at];
  const uint32_t origin = source.origins[at];
  if (first == ' ' || first == '\t' || first == '\f' || first == '\v') {
    if (!line.text.ends_with(' ')) {
      line.push(' ', origin);
    }
    return at + 1;
  }
  if (first == '\0') {
    throw SourceError(position_at(origin), kBinaryFile);
  }
  size_t end = at + 1;
  if (first == '"' || first == '\'') {
    end = end_of_literal(text, at);
    if (end == 0) {  // Prose in a skipped #if may hold a lone quote, which takes its line.
      line.push(kStray, origin);
      return text.find('\n', at);
    }
  } else if (is_word_letter(first)) {
    end = at;
    const std::string_view word = next_word(text, end);
    if (first == '_' && is_among(word, kHiddenNames)) {
      line.push(first, origin);
      line.replace(line.text.size() - 1, 1, cat("__pp", word));
      return end;
    }
  }
  if (end - at > kMaxTokenBytes) {
    throw SourceError(position_at(origin), cat("a token is longer than the limit of ",
                                               kMaxTokenBytes, " bytes; split it"));
  }
  for (; at < end; at++) {
    const auto byte = static_cast<unsigned char>(text[at]);
    if (first == '\'' && !is_printable(text[at])) {
      for (const char letter : cat('\\', byte >> 6, (byte >> 3) & 7, byte & 7)) {
        line.push(letter, source.origins[at]);
      }
    } else {
      line.push(is_printable(text[at]) && first != '\\' ? text[at] : kStray, source.origins[at]);
    }
  }
  return end;
}

// Wave decides whether the line is skipped, but never sees the message.
void SourceText::make_error(Letters& line, size_t start, std::string message) {
  line.replace(start, line.text.size() - start, "#error 0");
  errors_[text_lines_.size()] = std::move(message);
}

void SourceText::rewrite_directive(Letters& line, std::string_view written) {
  if (is_directive_with_strays(line.text)) {
    make_error(line, 0,
               "the directive holds a stray character, such as a non-breaking space; "
               "type the line again");
    return;
  }
  const size_t hash = line.text.find_first_not_of(' ');
  if (hash == std::string::npos || line.text[hash] != '#') {
    return;
  }
  written = written.substr(0, written.find_last_not_of(" \t\f\v") + 1);
  written.remove_prefix(written.find('#'));
  size_t at = hash + 1;
  const std::string_view name = next_word(line.text, at);
  if (name == "pragma") {
    const std::string_view family = next_word(line.text, at);
    if (is_among(family, "omp acc pack")) {
      line.replace(hash, at - hash, cat(kMarkPrefix, family));
      line.push(' ', line.origins.back() + 1);
      line.replace(line.text.size() - 1, 1, cat(' ', kEndMark));
    } else if (family == "pop_macro") {
      make_error(line, hash, "'pop_macro' is not supported; define the macro again");
    } else if (family == "scalar_storage_order") {
      make_error(line, hash, "'scalar_storage_order' is not supported; swap the bytes yourself");
    } else if (family != "once") {
      line = {};
    }
  } else if (is_among(name, "line ident warning") || (!name.empty() && name[0] <= '9')) {
    line = {};
  } else if (name == "define") {
    standardise_variadic(line, at);
  } else if (name == "elifdef" || name == "elifndef") {
    line.replace(hash, at - hash, name == "elifdef" ? "#elif defined" : "#elif !defined");
  } else if (name == "error") {
    make_error(line, hash, std::string(written));
  } else if (!name.empty() && !is_among(name, "if ifdef ifndef elif else endif undef include")) {
    make_error(
        line, hash,
        cat("unknown preprocessing directive ", written, "; check its spelling, or remove it"));
  } else if (line.text.find(kStray) != std::string::npos) {
    written_[text_lines_.size()] = written;
  }
}

// Rewrites gcc's `rest...` and `, ## rest` in the definition whose name starts at `at`, with the
// standard's __VA_ARGS__ and __VA_OPT__.
void SourceText::standardise_variadic(Letters& line, size_t at) {
  const std::string_view text = line.text;
  next_word(text, at);
  const size_t dots = text.substr(0, text.find(')')).find("...");
  if (!text.substr(at).starts_with('(') || dots == std::string_view::npos) {
    return;
  }
  const size_t first = text.find_last_of("(,", dots) + 1;
  at = first;
  const std::string_view name = next_word(text, at);
  Letters result;
  for (at = 0; at < text.size();) {
    size_t end = at;
    if (is_word_letter(text[at])) {
      next_word(text, end);
    } else {
      const bool is_quote = text[at] == '"' || text[at] == '\'';
      end = std::max(at + 1, is_quote ? end_of_literal(text, at) : 0);
    }
    std::string_view piece = text.substr(at, end - at);
    if (piece == name && at >= first) {
      piece = at < dots ? "" : "__VA_ARGS__";
    }
    for (const std::string_view paste : {",##", ", ##", ",## ", ", ## "}) {
      if (piece == "__VA_ARGS__" && result.text.ends_with(paste)) {
        result.replace(result.text.size() - paste.size(), paste.size(), " __VA_OPT__(,) ");
      }
    }
    for (const char letter : piece) {
      result.push(letter, line.origins[at]);
    }
    at = end;
  }
  line = std::move(result);
}

void SourceText::add_line(const Letters& line, uint32_t end_origin) {
  text_ += line.text;
  origins_.insert(origins_.end(), line.origins.begin(), line.origins.end());
  // Makes up for the newlines that splices and comments took, so that __LINE__ is right.
  for (const size_t last = position_at(end_origin).line; text_lines_.size() <= last;) {
    text_ += '\n';
    origins_.push_back(end_origin);
    text_lines_.push_back(text_.size());
  }
}

}  // namespace pp::compiler::frontend
