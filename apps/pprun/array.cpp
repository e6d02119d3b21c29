#include "array.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace pp::apps {

uint64_t count_elements(const Shape& shape) {
  constexpr uint64_t kMaxElements = (uint64_t{1} << 60) - 1;
  if (shape.size() > kMaxDimensions) {
    throw std::runtime_error("an array can have at most " + std::to_string(kMaxDimensions) +
                             " dimensions");
  }
  if (std::ranges::count(shape, 0) != 0) {
    return 0;
  }
  uint64_t count = 1;
  for (const uint64_t extent : shape) {
    if (extent > kMaxElements / count) {
      throw std::runtime_error("an array of shape " + format_shape(shape) +
                               " is too large for any memory");
    }
    count *= extent;
  }
  return count;
}

std::string format_shape(const Shape& shape) {
  std::string text;
  for (const uint64_t extent : shape) {
    text += text.empty() ? "" : "x";
    text += std::to_string(extent);
  }
  return text.empty() ? "()" : text;
}

void store_in_pieces(const Store& store, uint64_t total,
                     const std::function<void(uint64_t first, size_t count, std::byte*)>& fill) {
  for (uint64_t first = 0; first < total; first += kPieceElements) {
    const size_t count = std::min<uint64_t>(kPieceElements, total - first);
    store(first, count, [&](std::byte* elements) { fill(first, count, elements); });
  }
}

Array::Array(ElementType type, ArraySource source) : type_(type), source_(std::move(source)) {}

uint64_t Array::bytes_to_load() const {
  return source_.produce ? count_elements(shape()) * type_.size : 0;
}

void Array::load(pp_context* context) {
  const uint64_t size = count_elements(shape()) * type_.size;
  buffer_ = create<Buffer>(pp_buffer_create, context, size);
  if (size == 0 || !source_.produce) {
    return;
  }
  const Mapping mapping(view(), PP_ACCESS_DISCARD);
  source_.produce(
      [&](uint64_t first, size_t, const auto& fill) { fill(mapping.data() + first * type_.size); });
}

void Array::restore() {
  const uint64_t total = count_elements(shape());
  if (total == 0) {
    return;
  }
  std::vector<std::byte> piece(std::min<uint64_t>(total, kPieceElements) * type_.size);
  const Store write = [&](uint64_t first, size_t count, const auto& fill) {
    fill(piece.data());
    check(pp_buffer_restore({buffer_.get(), first * type_.size, count * type_.size}, piece.data()));
  };
  if (source_.produce) {
    source_.produce(write);
  } else {
    store_in_pieces(write, total, [](uint64_t, size_t, std::byte*) {});  // `piece` is zeros.
  }
}

}  // namespace pp::apps
