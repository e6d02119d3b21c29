// A checkpoint's file. Every rank writes its own bytes, and the first publishes it by renaming.
#pragma once

#include <optional>
#include <span>

#include "checkpoint/index.hpp"
#include "split/ranks.hpp"

namespace pp::compiler::checkpoint {

[[noreturn]] void refuse(const std::string& path, const std::string& why,
                         pp_status status = PP_ERROR_INVALID_ARGUMENT);

class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  ~Descriptor();

  bool open(const std::string& path, int flags);
  int get() const { return number_; }

 private:
  int number_ = -1;
};

class Reader {
 public:
  // Throws unless the file is missing, or is a checkpoint whose index is sound.
  Reader(std::string path, const split::Ranks& ranks);

  const std::optional<Index>& index() const { return index_; }  // none if the file is missing
  void read(int64_t offset, std::span<char> bytes) const;
  [[noreturn]] void refuse_damage(const std::string& what) const;

 private:
  uint64_t load_index();

  std::string path_;
  Descriptor file_;
  std::optional<Index> index_;
};

class Writer {
 public:
  static constexpr int64_t kPageBytes = 4096;  // arrays start at multiples, after the first

  Writer(std::string path, const split::Ranks& ranks);
  ~Writer();  // removes what has not been published

  void open();

  void write(int64_t offset, std::span<const char> bytes) const;

  // `end` lies past all arrays.
  void publish(const Index& index, int64_t end);

 private:
  void claim();
  [[noreturn]] void fail() const;

  std::string path_;
  std::string target_;  // with links resolved
  std::string partial_;
  const split::Ranks& ranks_;
  Descriptor file_;
  bool is_claimed_ = false;
};

}  // namespace pp::compiler::checkpoint
