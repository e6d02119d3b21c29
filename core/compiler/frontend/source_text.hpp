// The first phases of translation, which turn any ordinary file into plain lines of ASCII.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/provenance.hpp"

namespace pp::compiler::frontend {

// `#pragma omp ...` becomes `__pp_omp ... __pp_end`: ordinary text, in which macros expand.
constexpr std::string_view kMarkPrefix = "__pp_";
constexpr std::string_view kOmpMark = "__pp_omp";
constexpr std::string_view kAccMark = "__pp_acc";
constexpr std::string_view kPackMark = "__pp_pack";
constexpr std::string_view kEndMark = "__pp_end";

// Names that Wave would treat in its own way get the prefix "__pp".
constexpr std::string_view kHiddenNames = "_Pragma __STDC_VERSION__ __STDC_HOSTED__";
constexpr std::string_view kPragmaOperator = "__pp_Pragma";

// Reads a file, but never much more of it than a source may hold, or than `limit` allows for
// one that starts so.
std::string read_source(const std::string& path, size_t (*limit)(std::string_view start) = nullptr);

// A file with its lines spliced, and without comments, foreign pragmas and #line. Lines keep their
// numbers, and every byte remembers where it was written.
class SourceText {
 public:
  SourceText(const std::string& path, std::string_view bytes,
             std::optional<Position> included_at = {});

  const std::string& path() const { return *path_; }
  const std::string& text() const { return text_; }
  size_t size_in_bytes() const { return size_; }

  // Where a line and column of text() are in the file.
  Position position(size_t line, size_t column) const;

  // What the #error on a line of text() says.
  const std::string& error_at(size_t line) const { return errors_.at(line); }

  // A part of the directive on a line of text(), with the bytes that the file has there.
  std::string as_written(size_t line, const std::string& part) const;

 private:
  // Characters, each with its offset in the file.
  struct Letters {
    std::string text;
    std::vector<uint32_t> origins;

    void push(char letter, uint32_t origin);
    void replace(size_t start, size_t length, std::string_view with);
  };

  Position position_at(size_t offset) const;
  Letters splice_lines(std::string_view bytes);
  size_t read_line(const Letters& source, size_t at, Letters& line, std::string& written) const;
  size_t read_token(const Letters& source, size_t at, Letters& line) const;
  void rewrite_directive(Letters& line, std::string_view written);
  void make_error(Letters& line, size_t start, std::string message);
  static void standardise_variadic(Letters& line, size_t at);
  void add_line(const Letters& line, uint32_t end_origin);

  std::shared_ptr<const std::string> path_;
  size_t size_;
  std::shared_ptr<WrittenFile> file_ = std::make_shared<WrittenFile>();
  std::shared_ptr<const Provenance> provenance_;
  std::vector<uint32_t> text_lines_{0};  // offsets of the lines' starts in text_
  std::string text_;
  std::vector<uint32_t> origins_;
  std::map<size_t, std::string> errors_;   // by line of text_
  std::map<size_t, std::string> written_;  // likewise: directives that lost bytes
};

}  // namespace pp::compiler::frontend
