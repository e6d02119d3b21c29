// The launcher's shortcuts: fused loops, and loops whose scalars stay on the device. Each is only
// tried. If it is refused, the program's own loops run as they would have.
#include <algorithm>

#include "fusion/legality.hpp"
#include "fusion/merge.hpp"
#include "run/launcher.hpp"

namespace pp::compiler {
namespace {

int site_after(const Program& program, int site, int steps) {
  for (; steps > 0; steps--) {
    site = program.loops[site].next;
  }
  return site;
}

constexpr double kLongLoop = 32;  // trips

}  // namespace

bool Launcher::launch_derived(int number) {
  for (Shortcut shortcut; (shortcut = find_shortcut(number)).derived != nullptr;) {
    const Derived& derived = *shortcut.derived;
    const int count = derived.derivation.count;
    const pp_status status = enqueue(derived.loop, *shortcut.kernel, *shortcut.shape, "");
    if (status == PP_OK) {
      finish_derived(derived, shortcut.kernel->nest(), *shortcut.shape);
      return true;
    }
    if (!is_refusal(status)) {
      raise_launch_failure(status, shortcut.kernel->nest());
    }
    trials_[number] = {.count = count / 2, .is_refused = count == 1};
    note_apart(number, count / 2, pp_last_error());
    revision_++;
  }
  return false;
}

void Launcher::finish_derived(const Derived& derived, const Nest& nest, const Shape& shape) {
  const auto& [first, count, taken, keeps] = derived.derivation;
  fetch_results(nest, shape);
  for (int i = 0; i < count && !keeps && !derived.loop.is_scalar; i++) {
    const int site = site_after(executable_.program(), first, i);
    finish_parallel(site);
    note_device(site);
  }
  if (keeps) {
    note_device(first);
    cells_device_ = latest_device_;
  }
  account_for(derived);
}

void Launcher::account_for(const Derived& derived) {
  absorbed_ = derived.launches - 1;
  scalars_.leave_on_device(derived.outputs);
}

void Launcher::note_device(int number) {
  if (!executable_.program().cells.empty() && pinned_ == nullptr &&
      executable_.latest_device(number).exchange(latest_device_) != latest_device_) {
    revision_++;
  }
}

// A CPU has finished when its launch returns, so it gains only the replay of a long loop. That also
// lets placement compare it with a GPU that does not wait. A bundle has no code that keeps results.
bool Launcher::is_waiting_costly(int number) {
  if (splitter_.needs_results()) {
    return false;
  }
  const bool is_long = outlook_.longest() >= kLongLoop;
  pp_device* device = pinned_ != nullptr ? pinned_ : executable_.latest_device(number).load();
  if (is_long && pinned_ == nullptr) {
    pp_context_get_device(executable_.context(), 0, &device);  // the best, if there is any
  }
  if (device != nullptr && device != judged_device_) {
    judged_device_ = device;
    const pp_device_info info = describe_device(device);
    is_judged_a_cpu_ = info.kind == PP_DEVICE_CPU;
    can_keep_there_ = *info.no_compiler == '\0' && pp_device_capability(device, PP_CAP_FP64) != 0 &&
                      pp_device_capability(device, PP_CAP_EXACT_FP) != 0 &&
                      executable_.binaries().served().empty();
  }
  return device != nullptr && can_keep_there_ && (is_long || !is_judged_a_cpu_);
}

Launcher::Shortcut Launcher::find_shortcut(int first) {
  const Program& program = executable_.program();
  const Loop& loop = program.loops[first];
  if (!loop.why_apart.empty()) {
    recorder_.note(loop, nullptr, loop.why_apart);
  }
  if (loop.next < 0 && !loop.may_keep_results && (loop.takes & scalars_.on_device()).none()) {
    return {};
  }
  trials_.resize(program.loops.size());
  Trial& trial = trials_[first];
  // Deriving a loop renames what it assigns, which an array of its own would not survive.
  // A stencil file's loops fuse as a stencil.
  if (trial.is_refused || loop.has_local_arrays || uses_scratch(loop)) {
    return {};
  }
  Shortcut shortcut;
  int count = 1;
  if (loop.next >= 0 && trial.count != 1) {
    // A refusal stands for the rest of the call, so a time loop pays for it once.
    const int most = trial.count > 0 ? trial.count : count_candidates(program, first);
    const int alike = count_alike(first, most);
    std::string why = alike < most       ? "their trip counts differ"
                      : trial.count == 0 ? "together they would be too large"
                                         : "";
    const auto fuses = [&](int members) {
      shortcut = try_group(first, members, why);
      return shortcut.derived != nullptr;
    };
    count = alike == trial.count && fuses(alike) ? alike : find_longest_group(alike, fuses);
    note_apart(first, count, why);
    trial.count = count;
  }
  if (shortcut.derived == nullptr || shortcut.derived->derivation.count != count) {
    std::string why;
    shortcut = try_group(first, count, why);
  }
  // Only now, since a bundle has code for the longest group and for no part of it.
  const auto may_run_on = [&](const pp_device* one) {
    return pinned_ == nullptr || pinned_ == one;
  };
  if (shortcut.derived != nullptr &&
      std::ranges::any_of(shortcut.shape->unmatched, may_run_on, &Binaries::Served::device)) {
    note_apart(first, 1, "the bundle has no fused code for these arguments");
    trial.is_refused = true;
    return {};
  }
  return shortcut;
}

// Of the loops from `first` on whose trip counts are all positive and the same as its own.
int Launcher::count_alike(int first, int most) {
  const std::vector<Loop>& loops = executable_.program().loops;
  const auto equal = [&](const Expr& a, const Expr& b) {
    const int64_t trips = host_.value_of(a).i;
    return trips > 0 && trips == host_.value_of(b).i;
  };
  int count = 1;
  try {
    for (int site = loops[first].next;
         count < most && std::ranges::equal(loops[first].counts, loops[site].counts, equal);
         site = loops[site].next) {
      count++;
    }
  } catch (const SourceError&) {
    return count;  // The loop will say so in its turn, if the count is ever needed.
  }
  return count;
}

Launcher::Shortcut Launcher::try_group(int first, int count, std::string& why) {
  const Program& program = executable_.program();
  const Derivation derivation = choose_derivation(
      program, first, count, scalars_.on_device(),
      !program.cells.empty() && is_waiting_costly(first), outlook_.single_trips());
  if (count == 1 && !derivation.keeps && derivation.taken.none()) {
    return {};
  }
  if (derivation.keeps) {
    scalars_.attach(executable_.context(), workspace_.scalars);
  }
  Derived& derived = executable_.derive(derivation);
  const auto bind_derived = [&] {
    find_sharing(derived.loop);
    find_twins(derived.loop);
    Kernel& kernel = executable_.kernel(derived, sharing_);
    return Shortcut{&derived, &kernel, bind(derived.loop, kernel, {})};
  };
  try {
    Shortcut shortcut = bind_derived();
    // A verdict is kept for a device, and a team's may differ from that of its first.
    const pp_device* judged = splitter_.allows_spans() ? pinned_ : nullptr;
    std::shared_ptr<const std::string> verdict = derived.find_verdict(*shortcut.shape, judged);
    if (!verdict) {
      verdict = derived.add_verdict(*shortcut.shape, judged, judge(shortcut));
      shortcut = bind_derived();
    }
    if (!verdict->empty()) {
      why = *verdict;
      return {};
    }
    if (derivation.keeps && recorder_.explains()) {
      recorder_.note(derived.loop, nullptr, "results stay on the device until the host needs them");
    }
    return shortcut;
  } catch (const SourceError&) {
    why = "one of them is sure to fail";
    return {};
  }
}

void Launcher::find_twins(const Loop& loop) {
  const auto place = [&](int number) {
    const Pointer pointer = host_.pointer(loop.pointers[number]);
    const pp_view view = pointer.object < 0 ? pp_view{} : memory_.object(pointer.object).bytes.view;
    return std::tuple(loop.pointers[number]->type, view.offset, view.size, pointer.offset);
  };
  for (int later = 1; later < std::ssize(loop.pointers) && !loop.members.empty(); later++) {
    for (int earlier = 0; earlier < later; earlier++) {
      if (sharing_.bindings[earlier] == sharing_.bindings[later] &&
          place(earlier) == place(later)) {
        sharing_.twins.emplace_back(later, earlier);
        break;
      }
    }
  }
}

// Gives why the shortcut will not do, or nothing. Leaves other loops bound.
std::string Launcher::judge(const Shortcut& shortcut) {
  const Loop& loop = shortcut.derived->loop;
  const Analysed fused{shortcut.kernel->nest(), shortcut.shape->arguments, shortcut.shape->facts};
  if (loop.members.empty()) {
    return loop.is_scalar || fused.facts.loops[0].is_parallel ? "" : "it is serial";
  }
  if (std::string obstacle = find_fusion_obstacle(loop, fused); !obstacle.empty()) {
    return obstacle;
  }
  for (const pp_device* device :
       pinned_ != nullptr ? std::vector{pinned_} : list_devices(executable_.context())) {
    const int64_t limit = splitter_.allows_spans()
                              ? pp_device_capability(device, PP_CAP_MAX_BINDINGS)
                              : splitter_.team().max_bindings();
    if (limit > 0 && count_bindings(fused.nest, !executable_.binaries().served().empty()) > limit) {
      return cat("together they need more than the ", limit, " bindings of ",
                 describe_device(device).id);
    }
  }
  std::vector<std::shared_ptr<const Shape>> shapes;
  std::vector<Analysed> members;
  for (const Loop* member : loop.members) {
    find_sharing(*member);
    const auto site = static_cast<int>(member - executable_.program().loops.data());
    Kernel& kernel = executable_.kernel(site, sharing_, true);
    shapes.push_back(bind(*member, kernel, {}, true));
    members.push_back({kernel.nest(), shapes.back()->arguments, shapes.back()->facts});
  }
  return find_fusion_loss(fused, members);
}

// Of the loop after the `count` that run together from `first` on.
void Launcher::note_apart(int first, int count, std::string_view why) {
  if (!recorder_.explains() || why.empty() || count == 0) {
    return;
  }
  const Program& program = executable_.program();
  const Loop& last = program.loops[site_after(program, first, count - 1)];
  if (last.next >= 0) {
    recorder_.note(program.loops[last.next], nullptr, not_fused_text(last, why));
  }
}

}  // namespace pp::compiler
