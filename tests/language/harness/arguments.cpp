#include "language/harness/arguments.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "language/harness/expression.hpp"
#include "language/harness/fill.hpp"
#include "language/harness/types.hpp"

namespace pp::test {
namespace {

// Not kPoison, so that copying poison past an array's end shows.
constexpr std::byte kGuard{0x7a};

const std::string& text_of(const Declared& declared, const Call& call) {
  const auto found = call.values.find(declared.name);
  if (found == call.values.end()) {
    throw std::invalid_argument("no value for " + declared.name);
  }
  return found->second;
}

pp_scalar make_scalar(pp_type type, const std::string& text, const Values& values) {
  if (is_floating(type)) {
    return {.f = type == PP_TYPE_F32 ? static_cast<float>(std::stod(text)) : std::stod(text)};
  }
  return {.i = evaluate(text, values)};
}

std::uint64_t seed_of(const std::string& name, std::size_t size) {
  std::uint64_t seed = size;
  for (const char c : name) {
    seed = (seed ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  }
  return seed;
}

// ".corner[1].x" gives ".corner.x".
std::string without_indices(std::string path) {
  for (std::size_t open = 0; (open = path.find('[')) != std::string::npos;) {
    path.erase(open, path.find(']') - open + 1);
  }
  return path;
}

void fill_members(const Block& block, const std::string& pattern, const Values& values) {
  const std::span<std::byte> elements = block.elements();
  const std::size_t count = elements.size() / block.layout().size;
  std::fill(elements.begin(), elements.end(), kPoison);
  for (const Field& field : block.layout().fields) {
    const auto own = values.find(block.name() + without_indices(field.path));
    const std::size_t size = field.count * size_of(field.type);
    std::vector<std::byte> column(count * size);
    fill(column, field.type, own == values.end() ? pattern : own->second, values,
         seed_of(block.name() + field.path, count));
    for (std::size_t i = 0; i < count; ++i) {
      std::memcpy(&elements[i * block.layout().size + field.offset], &column[i * size], size);
    }
  }
}

Block make_block(const Declared& declared, const Call& call, std::size_t position) {
  const std::string& text = text_of(declared, call);
  const std::size_t colon = text.find(':');
  if ((colon != std::string::npos) != declared.is_pointer) {
    throw std::invalid_argument(declared.name + " takes " +
                                (declared.is_pointer ? "FILL:COUNT" : "FILL") + ", not " + text);
  }
  Block block(declared.name, declared.layout,
              declared.is_pointer ? evaluate(text.substr(colon + 1), call.values) : declared.count,
              call.skewed ? 1 + position % 3 : 0);
  if (declared.layout.type == PP_TYPE_RECORD) {
    fill_members(block, text.substr(0, colon), call.values);
  } else {
    fill(block.elements(), declared.layout.type, text.substr(0, colon), call.values,
         seed_of(block.name(), block.elements().size()));
  }
  return block;
}

// `text` is "x" or "x+OFFSET".
std::span<std::byte> find_array(const std::string& text, const std::vector<Block>& blocks,
                                const Values& values) {
  const std::size_t plus = text.find('+');
  const std::size_t offset =
      plus == std::string::npos ? 0 : evaluate(text.substr(plus + 1), values);
  for (const Block& block : blocks) {
    const std::size_t bytes = offset * block.layout().size;
    if (block.name() == text.substr(0, plus) && bytes <= block.elements().size()) {
      return block.elements().subspan(bytes);
    }
  }
  throw std::invalid_argument("no array holds @" + text);
}

pp_value make_value(const Declared& declared, const Call& call, const std::vector<Block>& blocks) {
  const std::string& text = text_of(declared, call);
  pp_value value{.kind = PP_VALUE_SCALAR, .type = declared.layout.type};
  if (declared.is_scalar()) {
    value.as.scalar = make_scalar(value.type, text, call.values);
  } else {
    const std::span<std::byte> array =
        find_array(text.starts_with('@') ? text.substr(1) : declared.name, blocks, call.values);
    value.kind = PP_VALUE_HOST;
    value.as.host = {array.data(), array.size()};
  }
  return value;
}

Interface interface_of(const std::vector<pp_parameter>& parameters) {
  Interface interface;
  for (const pp_parameter& parameter : parameters) {
    const bool is_array = parameter.is_array != 0;
    interface.parameters.push_back(
        {parameter.name, Layout::of_scalar(parameter.type), is_array, is_array});
  }
  return interface;
}

}  // namespace

Layout Layout::of_scalar(pp_type type) {
  return {.type = type, .size = size_of(type), .fields = {{.type = type}}};
}

Block::Block(std::string name, Layout layout, std::size_t count, std::size_t skew)
    : name_(std::move(name)), layout_(std::move(layout)) {
  const std::size_t start = kGuardBytes + skew * layout_.size;
  const std::size_t size = start + count * layout_.size + kGuardBytes;
  std::size_t space = size + kGuardBytes;
  memory_ = std::make_unique_for_overwrite<std::byte[]>(space);
  void* aligned = memory_.get();
  with_guards_ = {static_cast<std::byte*>(std::align(kGuardBytes, size, aligned, space)), size};
  elements_ = with_guards_.subspan(start, count * layout_.size);
  for (const std::span<std::byte> guard : {front_guard(), back_guard()}) {
    std::fill(guard.begin(), guard.end(), kGuard);
  }
}

bool Block::guards_are_intact() const {
  const auto intact = [](std::span<std::byte> guard) {
    return std::all_of(guard.begin(), guard.end(), [](std::byte byte) { return byte == kGuard; });
  };
  return intact(front_guard()) && intact(back_guard());
}

Arguments::Arguments(const Interface& interface, const Call& call) {
  const auto add_array = [&](const Declared& declared) {
    if (declared.is_pointer && text_of(declared, call).starts_with('@')) {
      has_aliases = true;
    } else if (!declared.is_scalar()) {
      blocks.push_back(make_block(declared, call, blocks.size()));
    }
  };
  std::for_each(interface.parameters.begin(), interface.parameters.end(), add_array);
  for (const Declared& declared : interface.globals) {
    Global& global = globals.emplace_back(Global{declared, call.values.contains(declared.name)});
    if (global.is_set && !declared.is_scalar()) {
      add_array(declared);
    } else if (!declared.is_pointer) {
      fill(blocks.emplace_back(declared.name, declared.layout, declared.count, 0).elements(),
           declared.layout.type, "poison", {}, 0);
    }
    if (!declared.is_pointer) {
      global.memory = blocks.back().elements();
    }
  }
  for (const Declared& declared : interface.parameters) {
    values.push_back(make_value(declared, call, blocks));
  }
  for (Global& global : globals) {
    if (global.is_set) {
      global.value = make_value(global.declared, call, blocks);
    }
    if (global.value.kind == PP_VALUE_SCALAR) {
      store_scalar(global.value.type, global.value.as.scalar, global.memory);
    }
  }
}

Arguments::Arguments(const std::vector<pp_parameter>& parameters, const Call& call)
    : Arguments(interface_of(parameters), call) {}

void store_scalar(pp_type type, pp_scalar value, std::span<std::byte> memory) {
  visit_type(type, [&]<typename T>(T) {
    const T typed = is_floating(type) ? static_cast<T>(value.f) : static_cast<T>(value.i);
    std::memcpy(memory.data(), &typed, sizeof typed);
  });
}

}  // namespace pp::test
