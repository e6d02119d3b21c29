#include "array.hpp"

#include <perfport/split.h>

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

Array::Array(ElementType type, Shape shape, pp_view view, std::optional<Part> part)
    : type_(std::move(type)),
      source_{std::move(shape)},
      buffer_(view.buffer),
      view_(view),
      part_(part) {
  pp_buffer_retain(view.buffer);
  view_.size = count_bytes(source_.shape, type_.size);
}

void Array::spread(const Crew& crew) {
  const uint64_t size = count_bytes(shape(), type_.size);
  if (crew.count() > 1 && size > 0 && !shape().empty()) {
    const uint64_t planes = shape()[0];
    const auto cut = [&](uint64_t rank) {
      return (planes / crew.count() * rank + planes % crew.count() * rank / crew.count()) *
             (size / planes);
    };
    part_ = {cut(crew.rank()), cut(crew.rank() + 1)};
  }
}

uint64_t Array::bytes_to_load() const {
  return source_.produce ? held().end - held().begin : 0;
}

void Array::produce(const Store& store) const {
  const size_t size = type_.size;
  const Part kept = held();
  std::vector<std::byte> straddler;
  const Store keep = [&](uint64_t first, size_t count, const auto& fill) {
    const uint64_t begin = std::max(first, kept.begin / size);
    const uint64_t end = std::min(first + count, kept.end / size);
    if (begin < end && end - begin == count) {
      store(first, count, fill);
    } else if (begin < end) {
      straddler.resize(count * size);
      fill(straddler.data());
      store(begin, end - begin, [&](std::byte* elements) {
        std::memcpy(elements, &straddler[(begin - first) * size], (end - begin) * size);
      });
    }
  };
  if (source_.produce) {
    source_.produce(keep);
  } else {
    store_in_pieces(keep, count_elements(shape()), size,
                    [&](uint64_t, size_t count, std::byte* elements) {
                      std::memset(elements, 0, count * size);
                    });
  }
}

void Array::load(pp_context* context) {
  buffer_ = create<Buffer>(part_ ? pp_buffer_create_sparse : pp_buffer_create, context,
                           count_bytes(shape(), type_.size));
  view_ = whole(buffer_);
  if (bytes_to_load() == 0) {
    return;
  }
  const Mapping mapping({view_.buffer, held().begin, bytes_to_load()}, PP_ACCESS_DISCARD);
  produce([&](uint64_t first, size_t, const auto& fill) {
    fill(mapping.data() + (first * type_.size - held().begin));
  });
}

void Array::restore() {
  const uint64_t total = count_elements(shape());
  if (total == 0) {
    return;
  }
  std::vector<std::byte> piece(std::min<uint64_t>(total, piece_elements(type_.size)) * type_.size);
  produce([&](uint64_t first, size_t count, const auto& fill) {
    fill(piece.data());
    check(pp_buffer_restore({buffer_.get(), first * type_.size, count * type_.size}, piece.data()));
  });
}

}  // namespace pp::apps
