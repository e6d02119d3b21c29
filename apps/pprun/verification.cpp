#include "verification.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "common/tool.hpp"
#include "record.hpp"

namespace pp::apps {
namespace {

// Empty if the two are one value. The zeros are, and so are all NaNs.
std::string contrast(const std::byte* checked, const std::byte* ordinary, const ElementType& type) {
  const Number before = load_number(checked, type);
  const Number now = load_number(ordinary, type);
  if (before == now || (std::isnan(before) && std::isnan(now))) {
    return "";
  }
  return " is " + format_number(now) + ", and was " + format_number(before);
}

pp_view view_of_held(const Array& array) {
  return {array.view().buffer, array.view().offset + array.held().begin,
          array.held().end - array.held().begin};
}

std::string first_difference(const std::string& name, const std::vector<std::byte>& checked,
                             const Array& array) {
  if (checked.size() != view_of_held(array).size) {
    return quote(name) + " has another size";
  }
  if (checked.empty()) {
    return "";
  }
  const Mapping now(view_of_held(array), PP_ACCESS_READ);
  const ElementType& type = array.type();
  std::string found;
  for (size_t start = 0; start < checked.size() && found.empty(); start += type.size) {
    if (std::memcmp(&checked[start], now.data() + start, type.size) == 0) {
      continue;
    }
    for_each_number(type, [&](const std::string& path, const ElementType& member, size_t offset) {
      const std::string text =
          contrast(&checked[start + offset], now.data() + start + offset, member);
      if (found.empty() && !text.empty()) {
        found = name +
                (array.shape().empty()
                     ? ""
                     : "[" + std::to_string((array.held().begin + start) / type.size) + "]") +
                path + text;
      }
    });
  }
  return found;
}

std::string count_of(uint64_t count, const char* one, const char* many) {
  return std::to_string(count) + " " + (count == 1 ? one : many);
}

}  // namespace

Outcome::Outcome(pp_context* context, const Arguments& arguments, pp_type result_type,
                 pp_scalar result, std::string printed)
    : result_type_(result_type), result_(result), printed_(std::move(printed)) {
  for (const std::string& name : arguments.results()) {
    const Array array = arguments.read(context, name);
    Kept& part = parts_.emplace_back(Kept{name, std::vector<std::byte>(view_of_held(array).size)});
    if (!part.bytes.empty()) {
      check(pp_buffer_read(view_of_held(array), part.bytes.data()));
    }
  }
}

std::string Outcome::find_difference(pp_context* context, const Arguments& arguments,
                                     pp_scalar result, const std::string& printed) const {
  const std::vector<std::string> names = arguments.results();
  for (const Kept& part : parts_) {
    std::string found =
        std::ranges::count(names, part.name) == 0
            ? quote(part.name) + " points to no array"
            : first_difference(part.name, part.bytes, arguments.read(context, part.name));
    if (!found.empty()) {
      return found;
    }
  }
  if (result_type_ != PP_TYPE_VOID) {
    const ElementType type = element_type(result_type_);
    const std::string text =
        contrast(scalar_bytes(result_, type).data(), scalar_bytes(result, type).data(), type);
    if (!text.empty()) {
      return "the result" + text;
    }
  }
  return printed == printed_ ? "" : "it prints something else";
}

void judge_ordinary_call(const std::string& difference, Verification& verification) {
  verification.ordinary_call_agrees = difference.empty();
  verification.difference = difference;
  if (!difference.empty() && verification.figures.is_repeatable != 0) {
    throw std::runtime_error("an ordinary call differs from the verified one: " + difference);
  }
}

std::string format_verification(const Verification& verification) {
  const pp_verification& figures = verification.figures;
  std::string text =
      "verified: no race and no bad index in " + count_of(figures.launches, "launch", "launches");
  if (!verification.ordinary_call_agrees) {
    return text + "\n";
  }
  text += "; " + count_of(figures.values, "value agrees", "values agree") + " with the reference";
  if (figures.open_values != 0) {
    text += ", and rounding or the order of atomics leaves " + std::to_string(figures.open_values) +
            " open";
  }
  if (*verification.ordinary_call_agrees) {
    return text + "; an ordinary call gives the same\n";
  }
  return text +
         "\nan ordinary call differs, as rounding, the order of atomics or a clock allows: " +
         verification.difference + "\n";
}

}  // namespace pp::apps
