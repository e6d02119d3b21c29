#include "wrapper.hpp"

#include <algorithm>
#include <charconv>
#include <perfport/sdk/backend.hpp>

namespace pp::webgpu {
namespace {

constexpr std::string_view kGridDeclaration = R"(
struct perfport_Grid { groups: vec3<u32>, fold_width: u32, fold_bits: u32, three: u32 }
@group(1) @binding(2) var<uniform> perfport_grid: perfport_Grid;
)";

constexpr std::string_view kOpening = R"(
fn perfport_main(@builtin(workgroup_id) perfport_place: vec3<u32>,
                 @builtin(local_invocation_id) perfport_lane: vec3<u32>,
                 @builtin(local_invocation_index) perfport_index: u32) {
  let perfport_fold = perfport_place.z & ((1u << perfport_grid.fold_bits) - 1u);
  let perfport_group = vec3(perfport_place.x + perfport_fold * perfport_grid.fold_width,
                            perfport_place.y, perfport_place.z >> perfport_grid.fold_bits);
  if (perfport_group.x < perfport_grid.groups.x) {
)";

// Once lavapipe has counted 65,535 trips in all of an invocation's loops, it ends each loop after
// one. So a last loop shows whether any was cut.
constexpr std::string_view kLoopWatch = R"(
  var perfport_trips = 0u;
  for (var i = 0u; i < perfport_grid.three; i++) {
    perfport_trips = perfport_trips * perfport_grid.three + 1u;
  }
  if (perfport_trips != 13u) {
    atomicStore(&perfport_cut_short, 1u);
  }
}
@group(1) @binding(3) var<storage, read_write> perfport_cut_short: atomic<u32>;
)";

[[noreturn]] void refuse(const Declaration& declaration, const std::string& problem) {
  throw sdk::Error(PP_ERROR_COMPILE, '\'' + std::string(declaration.name) + "' " + problem +
                                         "; see the calling convention in perfport/base.h");
}

std::vector<uint32_t> numbers_of(const Declaration& declaration, const std::string& attribute) {
  std::vector<uint32_t> numbers;
  const auto found = declaration.attributes.find(attribute);
  for (const std::string_view token :
       found != declaration.attributes.end() ? found->second : Tokens()) {
    uint32_t number = 0;
    const auto [end, error] = std::from_chars(token.begin(), token.end(), number);
    const std::string_view suffix(end, token.end());
    if (error == std::errc() && (suffix.empty() || suffix == "u" || suffix == "i")) {
      numbers.push_back(number);
    } else if (token != ",") {
      numbers.clear();
      break;
    }
  }
  if (numbers.empty() || numbers.size() > 3) {
    refuse(declaration, "needs decimal numbers in its @" + attribute);
  }
  return numbers;
}

class Wrapper {
 public:
  Wrapper(const Declaration& function, const Wrapping& wrapping)
      : function_(function), wrapping_(wrapping) {
    std::ranges::copy(numbers_of(function, "workgroup_size"), entry_.group_size.begin());
    for (const uint32_t lanes : entry_.group_size) {
      size_ += (size_.empty() ? "" : ", ") + std::to_string(lanes) + 'u';
    }
  }

  Entry run(const Source& source) {
    for (const Declaration* declaration : source.needed_by(function_)) {
      if (declaration == &function_) {
        add_function();
      } else if (declaration->attributes.contains("binding")) {
        add_binding(*declaration);
      } else {
        entry_.text += declaration->text;
      }
      entry_.text += '\n';
      entry_.reports_cut_loops |= wrapping_.watches_loops &&
                                  (declaration->mentions("loop") || declaration->mentions("for") ||
                                   declaration->mentions("while"));
    }
    entry_.text.append(kGridDeclaration)
        .append("@compute @workgroup_size(" + size_ + ')')
        .append(kOpening)
        .append(function_.name)
        .append('(' + arguments_ + ");\n}\n")
        .append(entry_.reports_cut_loops ? kLoopWatch : "}\n");
    return std::move(entry_);
  }

 private:
  void add_binding(const Declaration& variable) {
    const uint32_t group = numbers_of(variable, "group")[0];
    const uint32_t number = numbers_of(variable, "binding")[0];
    if (group == 1 && number <= kOrigins && variable.mentions("uniform")) {
      entry_.text += variable.text;
      return;
    }
    if (group != 0 || !variable.mentions("storage")) {
      refuse(variable, "is not a binding that a dispatch has");
    }
    const bool is_writable = wrapping_.all_writable || variable.mentions("read_write");
    entry_.bindings.push_back({number, is_writable});
    entry_.text += "@group(0) @binding(" + std::to_string(number) + ") var<storage, " +
                   (is_writable ? "read_write> " : "read> ");
    entry_.text.append(variable.name.begin(), variable.text.end());
  }

  // As an ordinary function, which is given its built-in values.
  void add_function() {
    const Tokens signature = function_.tokens.subspan(2);
    const size_t closing = find_closing(signature);
    entry_.text += "fn " + std::string(function_.name) + '(';
    for (Tokens rest = signature.subspan(1, closing - 1); !rest.empty();) {
      const Tokens builtin = take_attributes(rest)["builtin"];
      arguments_ += value_of(builtin.empty() ? "" : builtin[0]) + ", ";
      const size_t length = std::ranges::find(rest, ",") - rest.begin();
      entry_.text.append(spanned_text(rest.first(length))).append(", ");
      rest = rest.subspan(std::min(length + 1, rest.size()));
    }
    entry_.text += spanned_text(signature.subspan(closing));
  }

  std::string value_of(std::string_view builtin) const {
    const std::map<std::string_view, std::string> values = {
        {"workgroup_id", "perfport_group"},
        {"num_workgroups", "perfport_grid.groups"},
        {"global_invocation_id", "perfport_group * vec3(" + size_ + ") + perfport_lane"},
        {"local_invocation_id", "perfport_lane"},
        {"local_invocation_index", "perfport_index"}};
    if (!values.contains(builtin)) {
      refuse(function_, "has a parameter that a dispatch cannot give");
    }
    return values.at(builtin);
  }

  const Declaration& function_;
  const Wrapping& wrapping_;
  Entry entry_;
  std::string size_;
  std::string arguments_;
};

}  // namespace

Entry wrap_entry(const Source& source, const std::string& name, const Wrapping& wrapping) {
  const Declaration* function = source.find(name);
  if (function == nullptr || !function->attributes.contains("compute")) {
    throw sdk::Error(PP_ERROR_NOT_FOUND, "the program has no compute entry point '" + name + "'");
  }
  return Wrapper(*function, wrapping).run(source);
}

}  // namespace pp::webgpu
