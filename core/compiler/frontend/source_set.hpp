// The files of one translation unit, and how #include finds them.
#pragma once

#include <deque>
#include <map>

#include "frontend/frontend.hpp"
#include "frontend/source_text.hpp"

namespace pp::compiler::frontend {

class SourceSet {
 public:
  // Defines the predefined macros and the user's, and then includes the main file.
  static constexpr size_t kPrelude = 0;
  static constexpr size_t kMain = 1;

  explicit SourceSet(const SourceOptions& options);

  const SourceText& operator[](size_t number) const { return files_.at(number); }

  bool is_built_in(size_t number) const {
    return number > kMain && files_.at(number).path().starts_with('<');
  }

  // The number of the file that `#include name` means in file `includer`.
  std::optional<size_t> find(const std::string& name, bool is_angled, size_t includer,
                             const Position& position);

  // Those that were read from the disk, by their canonical paths.
  std::vector<std::string> headers() const;

  // Counts one reading of a file against the limits.
  void charge(size_t number, const Position& position);

 private:
  size_t add(const std::string& identity, const std::string& path, std::string_view bytes,
             const Position& included_at);

  std::vector<std::string> include_dirs_;
  std::deque<SourceText> files_;
  std::map<std::string, size_t> numbers_;  // by canonical path, or by <name> if built in
  size_t bytes_read_ = 0;
  size_t includes_ = 0;
};

}  // namespace pp::compiler::frontend
