#include "harness/tuning.hpp"

#include <iomanip>
#include <sstream>

namespace pp::bench {
namespace {

const char* name_of(pp_variant_state state) {
  switch (state) {
  case PP_VARIANT_IN_USE:
    return "in use";
  case PP_VARIANT_WAITING:
    return "waiting";
  case PP_VARIANT_SLOWER:
    return "slower";
  default:
    return "dropped";
  }
}

void add_variant(void* user, const pp_variant_info* variant) {
  auto& tables = *static_cast<std::vector<std::string>*>(user);
  if (variant->index == 0) {
    tables.push_back("  " + std::string(variant->kernel) +
                     "\n    state          ms  regs spill shared  variant\n");
  }
  const pp_resources& resources = *variant->resources;
  std::ostringstream line;
  line << "    " << std::left << std::setw(7) << name_of(variant->state) << std::right << std::fixed
       << std::setprecision(4) << std::setw(10) << 1e3 * variant->median_seconds << std::setw(6)
       << resources.registers << std::setw(6) << resources.spilled_bytes << std::setw(7)
       << resources.shared_bytes << "  " << variant->name;
  if (variant->state == PP_VARIANT_DROPPED) {
    line << ": " << variant->reason;
  }
  tables.back() += line.str() + "\n";
}

}  // namespace

TuningMode::TuningMode(pp_context* context, pp_tuning mode) : context_(context) {
  check(pp_context_get_tuning(context, &previous_));
  check(pp_context_set_tuning(context, mode));
}

std::vector<std::string> describe_variants(pp_context* context) {
  std::vector<std::string> tables;
  check(pp_context_list_variants(context, add_variant, &tables));
  return tables;
}

std::string describe_loops(const pp_report* report) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(3) << pp_report_warnings(report);
  for (std::size_t i = 0; i < pp_report_count_loops(report); ++i) {
    const auto loop = apps::query<pp_loop_report>(pp_report_get_loop, report, i);
    text << "  line " << loop.line << " on " << loop.device << ", launches: " << loop.launches
         << ", " << 1e3 * loop.seconds << " ms\n";
    std::istringstream lines(std::string(loop.schedule) + "\n" + loop.notes);
    for (std::string line; std::getline(lines, line);) {
      text << (line.empty() ? "" : "    " + line + "\n");
    }
  }
  return text.str();
}

}  // namespace pp::bench
