#include "language/harness/arguments.hpp"

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <utility>

#include "language/harness/expression.hpp"
#include "language/harness/fill.hpp"
#include "language/harness/types.hpp"

namespace pp::test {
namespace {

// Not kPoison, so that copying poison past an array's end shows.
constexpr std::byte kGuard{0x7a};

const std::string& text_of(const pp_parameter& parameter, const Call& call) {
  const auto found = call.values.find(parameter.name);
  if (found == call.values.end()) {
    throw std::invalid_argument(std::string("no value for ") + parameter.name);
  }
  return found->second;
}

pp_scalar make_scalar(pp_type type, const std::string& text, const Values& values) {
  if (is_floating(type)) {
    return {.f = type == PP_TYPE_F32 ? static_cast<float>(std::stod(text)) : std::stod(text)};
  }
  return {.i = evaluate(text, values)};
}

Block make_block(const pp_parameter& parameter, const Call& call, std::size_t position) {
  const std::string& text = text_of(parameter, call);
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos) {
    throw std::invalid_argument("expected FILL:COUNT, not " + text);
  }
  Block block(parameter.name, parameter.type, evaluate(text.substr(colon + 1), call.values),
              call.skewed ? 1 + position % 3 : 0);
  fill(block.elements(), parameter.type, text.substr(0, colon), call.values,
       std::hash<std::string>()(block.name()) + block.elements().size());
  return block;
}

// `text` is "x" or "x+OFFSET".
std::span<std::byte> find_array(const std::string& text, const std::vector<Block>& blocks,
                                const Values& values) {
  const std::size_t plus = text.find('+');
  const std::size_t offset =
      plus == std::string::npos ? 0 : evaluate(text.substr(plus + 1), values);
  for (const Block& block : blocks) {
    const std::size_t bytes = offset * size_of(block.type());
    if (block.name() == text.substr(0, plus) && bytes <= block.elements().size()) {
      return block.elements().subspan(bytes);
    }
  }
  throw std::invalid_argument("no array holds @" + text);
}

}  // namespace

Block::Block(std::string name, pp_type type, std::size_t count, std::size_t skew)
    : name_(std::move(name)), type_(type) {
  const std::size_t start = kGuardBytes + skew * size_of(type);
  const std::size_t size = start + count * size_of(type) + kGuardBytes;
  std::size_t space = size + kGuardBytes;
  memory_ = std::make_unique_for_overwrite<std::byte[]>(space);
  void* aligned = memory_.get();
  with_guards_ = {static_cast<std::byte*>(std::align(kGuardBytes, size, aligned, space)), size};
  elements_ = with_guards_.subspan(start, count * size_of(type));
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

Arguments::Arguments(const std::vector<pp_parameter>& parameters, const Call& call) {
  for (const pp_parameter& parameter : parameters) {
    if (text_of(parameter, call).starts_with('@')) {
      has_aliases = true;
    } else if (parameter.is_array != 0) {
      blocks.push_back(make_block(parameter, call, blocks.size()));
    }
  }
  for (const pp_parameter& parameter : parameters) {
    const std::string& text = text_of(parameter, call);
    pp_value& value = values.emplace_back(pp_value{.type = parameter.type});
    if (parameter.is_array != 0) {
      const std::span<std::byte> array =
          find_array(text.starts_with('@') ? text.substr(1) : parameter.name, blocks, call.values);
      value.kind = PP_VALUE_HOST;
      value.as.host = {array.data(), array.size()};
    } else {
      value.kind = PP_VALUE_SCALAR;
      value.as.scalar = make_scalar(parameter.type, text, call.values);
    }
  }
}

}  // namespace pp::test
