// A stage's memory. A WGSL array has one type, and no type is narrower than 32 bits, so each
// binding and local array holds plain words, and has a pair of functions for each size of access.
#pragma once

#include <map>
#include <set>

#include "schedule/schedule.hpp"

namespace pp::compiler::wgsl {

class Memory {
 public:
  // `prefix` starts every name that it declares.
  Memory(const std::string& prefix, const Schedule& schedule, const Block& body);

  // These move `bytes` at once, as a u32 or a vector of those. `place` counts in such pieces from
  // the start of the pointer's binding or local array.
  std::string load(const Variable& pointer, int64_t bytes, const std::string& place);
  std::string store(const Variable& pointer, int64_t bytes, const std::string& place,
                    const std::string& bits);
  // A pointer to an atomic<u32>.
  std::string word(const Variable& pointer, const std::string& place) const;

  bool is_local(const Variable& pointer) const { return of(pointer).space != Space::Binding; }

  // Of the arrays, and of the functions that have been asked for.
  std::string declarations() const;

 private:
  enum class Space : uint8_t { Binding, Group, Lane };

  struct Area {
    std::string name;
    Space space = Space::Binding;
    int binding = 0;
    int64_t bytes = 0;  // of a local array
    int64_t widest = 4;
    bool is_read = false;
    bool is_written = false;
    bool is_atomic = false;
    std::set<int64_t> loads;
    std::set<int64_t> stores;

    // The size of its elements.
    int64_t grain() const { return is_atomic || space == Space::Lane ? 4 : widest; }
    std::string word(const std::string& place) const;
    std::string declaration() const;
    std::string loader(int64_t size) const;
    std::string storer(int64_t size) const;
    std::string part_storer(int64_t size) const;
  };

  const Area& of(const Variable& pointer) const { return areas_[numbers_.at(pointer)]; }
  Area& note(const Variable& pointer, int64_t bytes, bool writes);

  std::vector<Area> areas_;
  std::unordered_map<Variable, size_t> numbers_;
};

// "u32", or a vector of them, for so many bytes.
std::string bits_type(int64_t bytes);

}  // namespace pp::compiler::wgsl
