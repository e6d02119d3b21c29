// The plans of kernels/scan.c and kernels/radix.c.
#include <algorithm>
#include <mutex>
#include <utility>

#include "group_stage.hpp"
#include "portable.hpp"
#include "schedule/entry_name.hpp"
#include "sources.hpp"

namespace pp::algorithms {
namespace {

constexpr int64_t kMostLanes = 256;
constexpr int64_t kFewestLanes = 32;
constexpr int64_t kMostItems = 15;
constexpr int64_t kCpuItems = 128;  // running totals, which several vectors hold

// Leaves room for several groups in a compute unit.
constexpr int64_t kMostSharedBytes = 32 << 10;

// Enough that the last wave of groups wastes little, on any card.
constexpr int64_t kMostGroups = 4096;
// Each of a sort's groups adds counters that a single group must sum, so they take several tiles.
constexpr int64_t kFewSortGroups = 512;
constexpr int64_t kSortTiles = 16;

// A CPU's task is worth waking a thread for, and short enough that a sum of floats stays accurate.
constexpr int64_t kShortestTask = 1 << 14;
constexpr int64_t kLongestTask = 1 << 18;
constexpr int64_t kTasksPerThread = 4;

// Counts are 32 bits wide below this, which leaves room for the padding of a tile.
constexpr int64_t kLongestNarrow = (int64_t{1} << 32) - (1 << 16);

int64_t divide_up(int64_t a, int64_t b) {
  return (a + b - 1) / b;
}

bool is_sort(const Task& task) {
  return task.is(PP_ALGORITHM_SORT) || task.is(PP_ALGORITHM_SORT_BY_KEY);
}

bool is_reduction(const Task& task) {
  return task.is(PP_ALGORITHM_REDUCE) || task.is(PP_ALGORITHM_ARG_EXTREME);
}

// How one task is laid over one device.
struct Layout {
  Layout(const Task& task, const Target& target);

  int64_t length;
  Type count_type;
  int64_t value_bytes;  // of an item; 0 if it has none
  int64_t count_bytes;
  int64_t digit_bits;
  int64_t lanes = 1;
  int64_t items = kCpuItems;  // for each lane, in a tile of the scan
  int64_t sort_items = 1;     // likewise of the sort
  int64_t chunk;
  int64_t groups;
  bool sorts_in_one_tile = false;
};

Layout::Layout(const Task& task, const Target& target)
    : length(task.length(0)),
      count_type(length > kLongestNarrow ? Type::U64 : Type::U32),
      value_bytes(task.problem.op != 0 ? size_of(task.element_type()) : 0),
      count_bytes(task.is(PP_ALGORITHM_REDUCE) || task.is(PP_ALGORITHM_SCAN) ? 0
                                                                             : size_of(count_type)),
      digit_bits(target.is_cpu ? 8 : 4) {
  if (target.is_cpu) {
    const int64_t share = divide_up(length, target.compute_units * kTasksPerThread);
    chunk = std::clamp(share, kShortestTask, is_sort(task) ? int64_t{INT32_MAX} : kLongestTask);
    chunk = divide_up(chunk, kCpuItems) * kCpuItems;
  } else {
    const int64_t room = std::min(target.shared_bytes, kMostSharedBytes);
    for (lanes = kMostLanes; lanes > target.max_group_size || lanes * 128 > room; lanes /= 2) {
      if (lanes == kFewestLanes) {
        throw Error(PP_ERROR_UNSUPPORTED, "its groups are too small for the portable variant");
      }
    }
    // Beside a tile, each lane has about two items of lanes.c, and the sort has its counters.
    const auto fitting = [&](int64_t bytes, int64_t beside) {
      return (std::min((room / lanes - beside) / bytes, kMostItems) - 1) | 1;
    };
    items = fitting(value_bytes + count_bytes, 2 * (value_bytes + count_bytes));
    sort_items = fitting(size_of(task.type(0)) + size_of(task.type(1)), 40);
    const int64_t tile = lanes * (is_sort(task) ? sort_items : items);
    const int64_t tiles = divide_up(length, tile);
    sorts_in_one_tile = is_sort(task) && tiles == 1;
    const int64_t least = is_sort(task) ? std::min(tiles / kFewSortGroups, kSortTiles) : 1;
    chunk = tile * std::max(divide_up(tiles, kMostGroups), least);
  }
  groups = divide_up(length, chunk);
}

struct Code {
  ProgramHandle program;
  std::map<std::string, GroupStage> stages;  // without their bodies
};

Macros scan_macros(const Task& task, const Layout& layout) {
  Macros macros = macros_of(task);
  macros["LANES"] = cat(layout.lanes);
  macros["ITEMS"] = cat(layout.items);
  macros["Count"] = c_name(layout.count_type);
  macros["HAS_COUNT"] = layout.count_bytes > 0 ? "1" : "0";
  macros["FINDS_INDEX"] = task.is(PP_ALGORITHM_ARG_EXTREME) ? "1" : "0";
  return macros;
}

Code write_code(pp_context* context, const char* dialect, const Task& task, const Layout& layout) {
  Code code;
  Unit unit(*find_dialect(dialect));
  const auto add = [&](const std::string& name, const std::string& entry, const Macros& macros,
                       const std::vector<std::string_view>& own_files) {
    std::vector<std::string_view> files = {"group.c", "order.c", "item.c"};
    if (layout.lanes > 1) {
      files.emplace_back("lanes.c");
    }
    files.insert(files.end(), own_files.begin(), own_files.end());
    GroupStage stage =
        make_group_stage(lower_kernel(files, macros, entry), task, static_cast<int>(layout.lanes));
    unit.add(name, stage.schedule);
    stage.schedule.stages[0].body.clear();
    code.stages.emplace(name, std::move(stage));
  };
  Macros macros = scan_macros(task, layout);
  macros["ON_PARTIALS"] = "1";
  if (!layout.sorts_in_one_tile) {
    add("partials", is_reduction(task) ? "total" : "sweep", macros, {"ends.c", "scan.c"});
  }
  macros["ON_PARTIALS"] = "0";
  if (is_sort(task)) {
    macros["Place"] = std::exchange(macros["Count"], "uint32_t");
    macros["Value"] = macros["T"];
    macros["HAS_VALUES"] = task.is(PP_ALGORITHM_SORT_BY_KEY) ? "1" : "0";
    macros["DIGIT_BITS"] = cat(layout.digit_bits);
    macros["ITEMS"] = cat(layout.sort_items);
    macros["IN_ONE_TILE"] = layout.sorts_in_one_tile ? "1" : "0";
    for (const char* entry :
         layout.sorts_in_one_tile ? std::vector{"sort_tile"} : std::vector{"tally", "move"}) {
      add(entry, entry, macros, {"radix.c"});
    }
  } else {
    add("total", "total", macros, {"ends.c", "scan.c"});
    if (!is_reduction(task)) {
      add("sweep", "sweep", macros, {"ends.c", "scan.c"});
    }
  }
  // Two stages ask a predicate, and must hear the same.
  const bool is_exact = task.is(PP_ALGORITHM_SELECT_IF) ||
                        (task.function != nullptr && task.function->fp == PP_FP_EXACT);
  code.program = make_program(context, dialect, unit, is_exact ? PP_FP_EXACT : PP_FP_FUSED);
  return code;
}

class Planner {
 public:
  Planner(const Task& task, const Layout& layout, const Code& code)
      : task_(task), layout_(layout), code_(code) {
    for (uint32_t array = 0; array < task.problem.array_count; array++) {
      slots_[std::string(task.signature().arrays[array])] = array;
    }
    numbers_["groups"] = layout.groups;
  }

  Draft plan() {
    is_sort(task_) ? plan_sort() : plan_scan();
    return std::move(draft_);
  }

 private:
  void add_scratch(const std::string& name, int64_t bytes) {
    if (bytes > 0) {
      slots_[name] = task_.problem.array_count + static_cast<uint32_t>(draft_.scratch.size());
      draft_.scratch.push_back(bytes);
    }
  }

  void dispatch(const std::string& name, int64_t length, int64_t chunk) {
    const GroupStage& stage = code_.stages.at(name);
    Draft::Dispatch made{.program = code_.program.get(),
                         .entry = entry_name(name, stage.schedule.stages[0].name),
                         .group_size = static_cast<int>(layout_.lanes),
                         .groups = static_cast<uint64_t>(divide_up(length, chunk))};
    numbers_["length"] = length;
    numbers_["chunk"] = chunk;
    for (const std::string& array : stage.arrays) {
      made.slots.push_back(slots_.at(array));
    }
    for (const std::string& number : stage.numbers) {
      made.constants.push_back(numbers_.at(number));
    }
    draft_.dispatches.push_back(std::move(made));
  }

  void over_chunks(const std::string& stage) { dispatch(stage, layout_.length, layout_.chunk); }

  void plan_scan() {
    const int64_t groups = layout_.groups;
    add_scratch("partial_values", groups * layout_.value_bytes);
    add_scratch("partial_counts", groups * layout_.count_bytes);
    if (groups > 1 || is_reduction(task_)) {
      over_chunks("total");
      dispatch("partials", groups, groups);
    }
    if (!is_reduction(task_)) {
      over_chunks("sweep");
    }
  }

  // The passes are even in number, so the last ends in the caller's arrays.
  void plan_sort() {
    if (layout_.sorts_in_one_tile) {
      return over_chunks("sort_tile");
    }
    const int64_t counters = layout_.groups << layout_.digit_bits;
    add_scratch("partial_counts", counters * layout_.count_bytes);
    add_scratch("to_keys", layout_.length * size_of(task_.type(0)));
    add_scratch("to_values", layout_.length * size_of(task_.type(1)));
    slots_["from_keys"] = 0;
    slots_["from_values"] = 1;
    for (int64_t shift = 0; shift < 8 * size_of(task_.type(0)); shift += layout_.digit_bits) {
      numbers_["shift"] = shift;
      over_chunks("tally");
      dispatch("partials", counters, counters);
      over_chunks("move");
      std::swap(slots_["from_keys"], slots_["to_keys"]);
      std::swap(slots_["from_values"], slots_["to_values"]);
    }
  }

  const Task& task_;
  const Layout& layout_;
  const Code& code_;
  Draft draft_{std::string(kPortable)};
  std::map<std::string, uint32_t> slots_;
  std::map<std::string, int64_t> numbers_;
};

class GroupVariant final : public Portable {
 public:
  explicit GroupVariant(pp_context* context) : context_(context) {}

  void provide(const Task& task, pp_device* device, pp_plan_list* plans) override {
    const pp_device_info info = describe_device(device);
    const Layout layout(task, target_of(info));
    const std::tuple key(device, layout.count_type, layout.sorts_in_one_tile);
    const std::lock_guard lock(mutex_);
    if (!codes_.contains(key)) {
      codes_.emplace(key, write_code(context_, info.dialect, task, layout));
    }
    add_plan(plans, info.dialect, Planner(task, layout, codes_.at(key)).plan());
  }

 private:
  pp_context* context_;
  std::mutex mutex_;
  std::map<std::tuple<pp_device*, Type, bool>, Code> codes_;
};

}  // namespace

bool needs_groups(const Task& task) {
  return task.problem.op != 0 || task.find("count") >= 0 || is_sort(task);
}

std::unique_ptr<Portable> make_group_variant(pp_context* context) {
  return std::make_unique<GroupVariant>(context);
}

}  // namespace pp::algorithms
