#include "suites/placement/side.hpp"

#include <cstring>
#include <set>

#include "suites/placement/placement.hpp"

namespace pp::bench {
namespace {

constexpr std::uint64_t kArraySpacing = 256;
// Less is not worth starting threads for.
constexpr std::size_t kParallelFillBytes = 16 << 20;
constexpr int kNanByte = 0xff;
// A resident case stands for an application that goes on for so long that the first move of its
// data is negligible. No side's figure includes that move.
constexpr std::uint64_t kCallsToCome = 10'000;

std::uint64_t padded_size(const pp_value& array) {
  return (array.as.host.size + kArraySpacing - 1) / kArraySpacing * kArraySpacing;
}

void fill_bytes(std::byte* bytes, std::size_t size, int value) {
  const auto fill = [&](long begin, long end) { std::memset(bytes + begin, value, end - begin); };
  if (size >= kParallelFillBytes) {
    parallel_for(static_cast<long>(size), fill);
  } else if (size != 0) {
    fill(0, static_cast<long>(size));
  }
}

double element_of(const pp_value& array, long index) {
  switch (array.type) {
  case PP_TYPE_F32:
    return static_cast<const float*>(array.as.host.data)[index];
  case PP_TYPE_F64:
    return static_cast<const double*>(array.as.host.data)[index];
  default:
    return static_cast<const int*>(array.as.host.data)[index];
  }
}

double epsilon_of(pp_type type) {
  switch (type) {
  case PP_TYPE_F32:
    return std::numeric_limits<float>::epsilon();
  case PP_TYPE_F64:
    return std::numeric_limits<double>::epsilon();
  default:
    return 0;
  }
}

std::string devices_in(const pp_report* report) {
  std::set<std::string> devices;
  for (std::size_t i = 0; i < pp_report_count_loops(report); ++i) {
    devices.insert(apps::query<pp_loop_report>(pp_report_get_loop, report, i).device);
  }
  std::string text;
  for (const std::string& device : devices) {
    text += (text.empty() ? "" : "+") + device;
  }
  return text;
}

}  // namespace

// A pinned side neither measures nor records, so it pays nothing for placement.
Side::Side(const Lab& lab, const Lab::Folder& cache, const Subject& subject, const std::string& id)
    : device(id),
      context(lab.open(cache, {.flags = PP_CONTEXT_FIRST_VARIANTS,
                               .tuning = device == "auto" ? PP_TUNING_FROZEN : PP_TUNING_OFF})),
      function({.context = context.get(), .id = device}, embedded_source(subject.path),
               subject.function) {
  if (device == "auto") {
    const Inputs none;
    for (const Device& route : every_device(context.get())) {
      check(pp_device_start(route.handle));
      for (const int steps : {1, kLongLoop}) {
        rehearse(context.get(), function, route.id, subject.pose(none, kFewestElements, steps));
      }
    }
    check(pp_context_set_tuning(context.get(), PP_TUNING_ON));
  }
}

std::byte* PlacementWorkspace::reserve(std::size_t size) {
  if (size > size_) {
    bytes_ = std::make_unique_for_overwrite<std::byte[]>(size);
    size_ = size;
  }
  return bytes_.get();
}

Calls::Calls(const Side& side, const PlacementProblem& problem, const Answer& answer,
             bool is_resident, PlacementWorkspace& workspace)
    : side_(side),
      answer_(answer),
      steps_(problem.steps),
      is_resident_(is_resident),
      arguments_(problem.given) {
  std::size_t size = 0;
  for (const pp_value& output : problem.outputs) {
    size += padded_size(output);
  }
  std::byte* next = workspace.reserve(size);
  fill_bytes(next, size, answer.is_added ? 0 : kNanByte);
  for (pp_value output : problem.outputs) {
    output.as.host.data = next;
    next += padded_size(output);
    arguments_.push_back(output);
    output_ = output_.value_or(output);
  }
  for (pp_value& argument : arguments_) {
    if (is_resident && argument.kind == PP_VALUE_HOST) {
      pp_view view{};
      check(pp_buffer_borrow(side.context.get(), &argument.as.host, 1, &view));
      lent_.emplace_back(view.buffer);
      argument = {PP_VALUE_BUFFER, argument.type, {.buffer = view}};
    }
  }
}

double Calls::time(bool notes_devices) {
  const auto report = notes_devices ? apps::create<apps::Report>(pp_report_create) : nullptr;
  // Host arrays are lent anew for each call, so no call shares buffers with the next.
  const pp_call_desc call{.call_count = is_resident_ ? kCallsToCome : 1, .report = report.get()};
  double result = 0;
  const double seconds = seconds_of([&] {
    result = side_.function.call_with(arguments_, call);
    check(pp_context_finish(side_.context.get()));
  });
  ++calls_;
  if (answer_.result) {
    check_near(result, *answer_.result, answer_.tolerance);
  }
  if (notes_devices) {
    devices_ = devices_in(report.get());
  }
  return seconds;
}

void Calls::verify() {
  for (apps::Buffer& buffer : lent_) {
    check(pp_buffer_release(buffer.release()));
  }
  const double calls = answer_.is_added ? calls_ : 1;
  for (const auto& [index, value] : answer_.elements) {
    // Each addition may round by half a unit of the total so far.
    const double rounding =
        calls * steps_ * epsilon_of(output_->type) * std::abs(calls * value) / 2;
    check_near(element_of(*output_, index), calls * value, calls * answer_.tolerance + rounding,
               index);
  }
}

}  // namespace pp::bench
