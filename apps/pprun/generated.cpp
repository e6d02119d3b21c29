#include "generated.hpp"

#include <cstring>

#include "common/tool.hpp"
#include "number.hpp"

namespace pp::apps {
namespace {

Shape parse_shape(const std::string& text) {
  Shape shape;
  for (const std::string& extent : split(text, 'x')) {
    try {
      shape.push_back(static_cast<uint64_t>(parse_number(extent, {ElementType::kUnsigned, 8})));
    } catch (const UsageError&) {
      throw UsageError(quote(text) + " is not a shape, such as 1000 or 480x640x3");
    }
  }
  return shape;
}

// The value at `index` of a SplitMix64 sequence, so that pieces can be made independently.
uint64_t random_bits(uint64_t seed, uint64_t index) {
  uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

void fill_random(uint64_t seed, ElementType type, uint64_t first, size_t count, std::byte* out) {
  const auto fill = [&](auto from_bits) {
    for (size_t index = 0; index < count; ++index) {
      const auto element = from_bits(random_bits(seed, first + index));
      std::memcpy(out + index * sizeof element, &element, sizeof element);
    }
  };
  if (type.kind == ElementType::kFloat && type.size == 4) {
    fill([](uint64_t bits) { return static_cast<float>(bits >> 40) * 0x1p-24F; });
  } else if (type.kind == ElementType::kFloat) {
    fill([](uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; });
  } else {
    // Integers stay within a byte, so that sums and products seldom overflow.
    const uint64_t mask = static_cast<uint64_t>(highest(type)) & 0xff;
    std::memset(out, 0, count * type.size);
    for (size_t index = 0; index < count; ++index) {
      out[index * type.size] = static_cast<std::byte>(random_bits(seed, first + index) & mask);
    }
  }
}

ArraySource random_array(const std::string& name, const Shape& shape, ElementType type) {
  uint64_t seed = 0;
  for (const char character : name) {
    seed = random_bits(seed, static_cast<unsigned char>(character));
  }
  return {shape, [=](const Store& store) {
            store_in_pieces(store, count_elements(shape),
                            [&](uint64_t first, size_t count, std::byte* elements) {
                              fill_random(seed, type, first, count, elements);
                            });
          }};
}

ArraySource listed_array(const std::string& list, ElementType type) {
  const std::vector<std::string> items = split(list, ',');
  std::vector<std::byte> bytes(items.size() * type.size);
  for (size_t index = 0; index < items.size(); ++index) {
    store_number(parse_number(items[index], type), type, &bytes[index * type.size]);
  }
  return {{items.size()}, [bytes, type](const Store& store) {
            store_in_pieces(store, bytes.size() / type.size,
                            [&](uint64_t first, size_t count, std::byte* elements) {
                              std::memcpy(elements, &bytes[first * type.size], count * type.size);
                            });
          }};
}

}  // namespace

std::optional<ArraySource> generate_array(const std::string& name, const std::string& value,
                                          ElementType type) {
  const std::string details = value.substr(value.find(':') + 1);
  if (value.starts_with("zeros:")) {
    return ArraySource{parse_shape(details), nullptr};
  }
  if (value.starts_with("random:")) {
    return random_array(name, parse_shape(details), type);
  }
  if (value.starts_with("values:")) {
    return listed_array(details, type);
  }
  return std::nullopt;
}

}  // namespace pp::apps
