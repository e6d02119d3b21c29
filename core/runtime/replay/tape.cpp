#include "replay/tape.hpp"

#include <algorithm>
#include <cstring>

namespace pp::runtime {
namespace {

constexpr uint64_t kMixer = 0x100000001b3;  // FNV's prime

bool same_bytes(const void* a, const void* b, size_t size) {
  return size == 0 || std::memcmp(a, b, size) == 0;
}

}  // namespace

void Tape::add(const pp_dispatch& dispatch) {
  const size_t first_word = words_.size();
  entries_.push_back({dispatch, bindings_.size(), first_word});
  bindings_.insert(bindings_.end(), dispatch.bindings, dispatch.bindings + dispatch.binding_count);
  words_.resize(first_word + dispatch.scalars_size / sizeof(uint64_t) + 1);
  std::memcpy(&words_[first_word], dispatch.scalars, dispatch.scalars_size);
  fingerprint_ = (fingerprint_ ^ reinterpret_cast<uintptr_t>(dispatch.function)) * kMixer;
}

void Tape::clear() {
  entries_.clear();
  bindings_.clear();
  words_.clear();
  fingerprint_ = 0;
}

pp_dispatch Tape::at(size_t index) const {
  const Entry& entry = entries_[index];
  pp_dispatch dispatch = entry.dispatch;
  dispatch.bindings = bindings_.data() + entry.first_binding;
  dispatch.scalars = words_.data() + entry.first_word;
  return dispatch;
}

bool Tape::has_functions_of(const Tape& other) const {
  const auto function = [](const Entry& entry) { return entry.dispatch.function; };
  return fingerprint_ == other.fingerprint_ &&
         std::ranges::equal(entries_, other.entries_, {}, function, function);
}

bool Tape::matches(const Tape& other, size_t index) const {
  const pp_dispatch a = at(index);
  const pp_dispatch b = other.at(index);
  return a.function == b.function && same_bytes(a.groups, b.groups, sizeof a.groups) &&
         same_bytes(a.group_size, b.group_size, sizeof a.group_size) &&
         a.binding_count == b.binding_count && a.scalars_size == b.scalars_size &&
         same_bytes(a.bindings, b.bindings, a.binding_count * sizeof(pp_binding)) &&
         same_bytes(a.scalars, b.scalars, a.scalars_size);
}

}  // namespace pp::runtime
