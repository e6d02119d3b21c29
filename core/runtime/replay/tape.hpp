// Dispatches, kept by value so that they can be compared with later ones.
#pragma once

#include <perfport/plugin.h>

#include <array>
#include <vector>

namespace pp::runtime {

class Tape {
 public:
  void add(const pp_dispatch& dispatch);
  void clear();

  size_t size() const { return entries_.size(); }
  // Valid until the tape changes.
  pp_dispatch at(size_t index) const;

  // Equal for tapes that dispatch the same functions in the same order.
  uint64_t fingerprint() const { return fingerprint_; }
  bool has_functions_of(const Tape& other) const;
  bool matches(const Tape& other, size_t index) const;

 private:
  struct Entry {
    pp_dispatch dispatch;  // but for its pointers
    size_t first_binding;
    size_t first_word;
  };

  std::vector<Entry> entries_;
  std::vector<pp_binding> bindings_;
  std::vector<uint64_t> words_;  // of scalars
  uint64_t fingerprint_ = 0;
};

}  // namespace pp::runtime
