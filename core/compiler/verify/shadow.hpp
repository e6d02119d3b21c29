// The reference's own copy of memory, with a record of who touched each element and how exactly it
// is known. It is made a page at a time, and each kind of record only where it is needed.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "verify/value.hpp"

namespace pp::compiler::checking {

constexpr int64_t kPageBytes = 16 << 10;

using Data = std::vector<std::byte>;

// One access: when it happened, counted in accesses, and where in the source.
class Stamp {
 public:
  static constexpr uint64_t kSites = 1 << 20;

  Stamp() = default;
  Stamp(uint64_t time, int site) : bits_(time * kSites + static_cast<uint64_t>(site)) {}

  uint64_t time() const { return bits_ / kSites; }  // 0 if there was no access
  int site() const { return static_cast<int>(bits_ % kSites); }
  explicit operator bool() const { return bits_ != 0; }

 private:
  uint64_t bits_ = 0;
};

enum class Trace : uint8_t {
  Last,       // the latest store of any kind
  Change,     // the latest plain store that changed the value
  Keep,       // a plain store that left it as it was
  Displaced,  // a plain store whose value has been changed since
  Read,
  AtomicChange,
  AtomicKeep,
  AtomicRead,
  Ticket,  // a store whose index came from an atomic counter
};
constexpr size_t kTraces = 9;

// Records are kept for cells, which are as wide as the narrowest access so far.
class Page {
 public:
  explicit Page(int64_t size) : size_(size) {}

  struct Cells {
    int64_t first;
    int64_t end;
  };
  // `offset` is a multiple of `size`.
  Cells cells(int64_t offset, int64_t size) {
    if (size < cell_bytes_) {
      refine(size);
    }
    return {offset >> shift_, (offset + size) >> shift_};
  }
  int64_t size() const { return size_; }
  int64_t cell_bytes() const { return cell_bytes_; }

  Stamp stamp(Trace trace, int64_t cell) const {
    return get(stamps_[static_cast<size_t>(trace)], cell);
  }
  void set_stamp(Trace trace, int64_t cell, Stamp stamp) {
    set(stamps_[static_cast<size_t>(trace)], cell, stamp);
  }

  // Without its scalar.
  Value bound(int64_t cell) const {
    return {{}, get(errors_, cell), false, 0, 0, get(sums_, cell)};
  }
  void set_bound(int64_t cell, const Value& value);

  Data data;  // empty until something is stored

 private:
  template <typename T>
  static T get(const std::vector<T>& cells, int64_t cell) {
    return cells.empty() ? T() : cells[cell];
  }
  template <typename T>
  void set(std::vector<T>& cells, int64_t cell, const T& value) {
    if (cells.empty()) {
      cells.resize((size_ + cell_bytes_ - 1) >> shift_);
    }
    cells[cell] = value;
  }
  void refine(int64_t size);

  int64_t size_;
  int shift_ = 3;
  int64_t cell_bytes_ = 8;
  std::array<std::vector<Stamp>, kTraces> stamps_;
  std::vector<double> errors_;
  std::vector<Sum> sums_;
};

// Of arrays that overlap, or of one that overlaps no other.
struct Shadow {
  Shadow() = default;
  explicit Shadow(int64_t bytes) : size(bytes), pages((bytes + kPageBytes - 1) / kPageBytes) {}

  Page& page(int64_t number);

  int64_t size = 0;
  std::vector<std::unique_ptr<Page>> pages;
  bool is_written = false;  // the code may store into it
  bool is_open = false;     // a correct device may have stored anything, anywhere in it
};

}  // namespace pp::compiler::checking
