#include "array.hpp"

#include <algorithm>
#include <cstring>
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

uint64_t count_bytes(const Shape& shape, size_t element_size) {
  const uint64_t count = count_elements(shape);
  if (count != 0 && element_size > INT64_MAX / count) {
    throw std::runtime_error("an array of shape " + format_shape(shape) +
                             " is too large for any memory");
  }
  return count * element_size;
}

size_t piece_elements(size_t element_size) {
  return std::max<size_t>(kPieceElements * sizeof(double) / std::max(element_size, sizeof(double)),
                          1);
}

std::string format_shape(const Shape& shape) {
  std::string text;
  for (const uint64_t extent : shape) {
    text += text.empty() ? "" : "x";
    text += std::to_string(extent);
  }
  return text.empty() ? "()" : text;
}

void store_in_pieces(const Store& store, uint64_t total, size_t size,
                     const std::function<void(uint64_t first, size_t count, std::byte*)>& fill) {
  const size_t piece = piece_elements(size);
  for (uint64_t first = 0; first < total; first += piece) {
    const size_t count = std::min<uint64_t>(piece, total - first);
    store(first, count, [&](std::byte* elements) { fill(first, count, elements); });
  }
}

ArraySource listed(std::vector<std::byte> elements, const Shape& shape) {
  const uint64_t total = count_elements(shape);
  const size_t size = total == 0 ? 1 : elements.size() / total;
  return {shape, [bytes = std::move(elements), total, size](const Store& store) {
            store_in_pieces(store, total, size, [&](uint64_t first, size_t count, std::byte* to) {
              std::memcpy(to, &bytes[first * size], count * size);
            });
          }};
}

Array::Array(ElementType type, ArraySource source)
    : type_(std::move(type)), source_(std::move(source)) {}

Array::Array(ElementType type, Shape shape, pp_view view)
    : type_(std::move(type)), source_{std::move(shape)}, buffer_(view.buffer), view_(view) {
  pp_buffer_retain(view.buffer);
  view_.size = count_bytes(source_.shape, type_.size);
}

uint64_t Array::bytes_to_load() const {
  return source_.produce ? count_bytes(shape(), type_.size) : 0;
}

void Array::load(pp_context* context) {
  const uint64_t size = count_bytes(shape(), type_.size);
  buffer_ = create<Buffer>(pp_buffer_create, context, size);
  view_ = whole(buffer_);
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
  std::vector<std::byte> piece(std::min<uint64_t>(total, piece_elements(type_.size)) * type_.size);
  const Store write = [&](uint64_t first, size_t count, const auto& fill) {
    fill(piece.data());
    check(pp_buffer_restore({buffer_.get(), first * type_.size, count * type_.size}, piece.data()));
  };
  if (source_.produce) {
    source_.produce(write);
  } else {
    store_in_pieces(write, total, type_.size,
                    [](uint64_t, size_t, std::byte*) {});  // `piece` is zeros.
  }
}

}  // namespace pp::apps
