#include "generated.hpp"

#include <cstring>

#include "common/split.hpp"
#include "common/tool.hpp"
#include "number.hpp"
#include "record.hpp"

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

void fill_random(uint64_t seed, const ElementType& type, uint64_t first, size_t count,
                 std::byte* out) {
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

struct Leaf {
  std::string path;
  ElementType type;
  size_t offset = 0;
};

std::vector<Leaf> leaves_of(const ElementType& type) {
  std::vector<Leaf> leaves;
  for_each_number(type, [&](const std::string& path, const ElementType& leaf, size_t offset) {
    leaves.push_back({path, leaf, offset});
  });
  return leaves;
}

uint64_t seed_of(const std::string& name) {
  uint64_t seed = 0;
  for (const char character : name) {
    seed = random_bits(seed, static_cast<unsigned char>(character));
  }
  return seed;
}

ArraySource random_array(const std::string& name, const Shape& shape, const ElementType& type) {
  const auto fill = [=, leaves = leaves_of(type)](uint64_t first, size_t count, std::byte* out) {
    if (!type.record) {
      return fill_random(seed_of(name), type, first, count, out);
    }
    std::memset(out, 0, count * type.size);
    for (const Leaf& leaf : leaves) {
      const size_t size = leaf.type.size;
      std::vector<std::byte> column(count * size);
      fill_random(seed_of(name + leaf.path), leaf.type, first, count, column.data());
      for (size_t index = 0; index < count; ++index) {
        std::memcpy(out + index * type.size + leaf.offset, &column[index * size], size);
      }
    }
  };
  return {shape, [=](const Store& store) {
            store_in_pieces(store, count_elements(shape), type.size, fill);
          }};
}

ArraySource listed_array(const std::string& list, const ElementType& type) {
  const std::vector<std::string> items = split(list, ',');
  const std::vector<Leaf> leaves = leaves_of(type);
  if (leaves.empty() || items.size() % leaves.size() != 0) {
    throw UsageError("each " + c_name(type) + " takes " + std::to_string(leaves.size()) +
                     " numbers, but there are " + std::to_string(items.size()));
  }
  const size_t count = items.size() / leaves.size();
  std::vector<std::byte> bytes(count * type.size);
  for (size_t index = 0; index < items.size(); ++index) {
    const Leaf& leaf = leaves[index % leaves.size()];
    store_number(parse_number(items[index], leaf.type), leaf.type,
                 &bytes[index / leaves.size() * type.size + leaf.offset]);
  }
  return listed(std::move(bytes), {count});
}

// Those of the member at `path`, which may be a struct or an array itself.
std::vector<Leaf> find_leaves(const ElementType& type, const std::string& path) {
  std::vector<Leaf> leaves = leaves_of(type);
  std::erase_if(leaves, [&](const Leaf& leaf) {
    return leaf.path != path && !leaf.path.starts_with(path + ".") &&
           !leaf.path.starts_with(path + "[");
  });
  if (leaves.empty()) {
    std::string names;
    for (const Record::Member* member : type.record->distinct_members()) {
      names += (names.empty() ? "" : ", ") + quote(member->name);
    }
    throw UsageError(c_name(type) + " has no member " + quote(path.substr(1)) + "; it has " +
                     names);
  }
  return leaves;
}

}  // namespace

std::optional<ArraySource> generate_array(const std::string& name, const std::string& value,
                                          const ElementType& type,
                                          const std::optional<Shape>& declared) {
  const std::string details = value.substr(value.find(':') + 1);
  if (value.starts_with("zeros:") || (declared && value == "zeros")) {
    return ArraySource{value == details ? *declared : parse_shape(details), nullptr};
  }
  if (value.starts_with("random:") || (declared && value == "random")) {
    return random_array(name, value == details ? *declared : parse_shape(details), type);
  }
  if (value.starts_with("values:")) {
    return listed_array(details, type);
  }
  return std::nullopt;
}

ArraySource with_member(ArraySource source, const ElementType& type, const std::string& path,
                        const std::string& value) {
  const std::vector<Leaf> leaves = find_leaves(type, path);
  const std::vector<std::string> items = value.starts_with("values:")
                                             ? split(value.substr(value.find(':') + 1), ',')
                                             : std::vector<std::string>(leaves.size(), value);
  if (items.size() != leaves.size()) {
    throw UsageError("the member takes " + std::to_string(leaves.size()) + " numbers");
  }
  std::vector<std::byte> pattern(type.size);
  for (size_t index = 0; index < items.size(); ++index) {
    const Leaf& leaf = leaves[index];
    store_number(parse_number(items[index], leaf.type), leaf.type, &pattern[leaf.offset]);
  }
  const size_t size = type.size;
  if (!source.produce) {
    source.produce = [size, total = count_elements(source.shape)](const Store& store) {
      store_in_pieces(store, total, size, [&](uint64_t, size_t count, std::byte* elements) {
        std::memset(elements, 0, count * size);
      });
    };
  }
  return {source.shape, [=, produce = std::move(source.produce)](const Store& store) {
            produce([&](uint64_t first, size_t count, const auto& fill) {
              store(first, count, [&](std::byte* elements) {
                fill(elements);
                for (size_t index = 0; index < count; ++index) {
                  for (const Leaf& leaf : leaves) {
                    std::memcpy(elements + index * size + leaf.offset, &pattern[leaf.offset],
                                leaf.type.size);
                  }
                }
              });
            });
          }};
}

}  // namespace pp::apps
