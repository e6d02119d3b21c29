#include "tuning/workshop.hpp"

#include "support/process.hpp"

namespace pp::runtime {
namespace {

// The application keeps the rest.
constexpr size_t kCoresPerCompile = 4;

// Gives why the work failed, in one line, or "".
std::string catch_flaw(const std::function<void()>& work) {
  try {
    work();
    return "";
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    return std::string(message.substr(0, message.find('\n')));
  } catch (...) {
    return "a callback or a plugin threw an exception";
  }
}

size_t count_cores() {
  return std::max<size_t>(allowed_cpus().size(), 1);
}

}  // namespace

Workshop::Workshop(Lineup& lineup, const pp_launch_desc& launch)
    : lineup_(lineup), proposal_(lineup.context().tuners(), [this, kept = lineup.keep(launch)] {
        proposal_flaw_ = catch_flaw([&] { list_rivals(kept.get()); });
      }) {}

void Workshop::list_rivals(void* kept) {
  Plans plans = lineup_.offer().rivals;
  const std::string flaw = catch_flaw([&] { lineup_.propose(kept, nullptr, plans); });
  rivals_ = std::vector<Rival>(plans.size());
  for (size_t i = 0; i < plans.size(); ++i) {
    rivals_[i].plan = std::move(plans[i]);
  }
  if (!flaw.empty()) {
    fail(PP_ERROR_UNSUPPORTED, flaw);
  }
}

void Workshop::begin(Rival& rival) {
  rival.job = std::make_unique<Job>(lineup_.context().tuners(), [this, &rival] {
    const Clock::time_point start = Clock::now();
    rival.flaw = catch_flaw([&] { rival.loaded = &lineup_.load_rival(rival.plan); });
    rival.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  });
}

bool Workshop::advance(double allowance) {
  if (!proposal_.is_done()) {
    return false;
  }
  proposal_.wait();
  const double expected = lineup_.device().model().compile_seconds;
  const size_t threads = std::max<size_t>(count_cores() / kCoresPerCompile, 1);
  bool is_done = true;
  for (Rival& rival : rivals_) {
    if (!rival.job) {
      if (allowance < expected || lineup_.context().tuners().count_jobs() >= threads) {
        return false;
      }
      begin(rival);
    }
    if (rival.job->is_done()) {
      rival.job->wait();
      allowance -= rival.seconds;
    } else {
      allowance -= expected;
      is_done = false;
    }
  }
  return is_done;
}

void Workshop::finish() {
  proposal_.wait();
  const size_t threads = count_cores();
  for (size_t i = 0; i < rivals_.size() + threads; ++i) {
    if (i >= threads) {
      rivals_[i - threads].job->wait();
    }
    if (i < rivals_.size() && !rivals_[i].job) {
      begin(rivals_[i]);
    }
  }
}

Table Workshop::table() {
  const LoadedPlan& first = lineup_.first();
  Table table(rivals_.size() + (proposal_flaw_.empty() ? 1 : 2));
  if (!proposal_flaw_.empty()) {
    table.back().name = "(the provider's others)";
    table.back().state = PP_VARIANT_DROPPED;
    table.back().reason = proposal_flaw_;
  }
  table[0].name = first.plan->name;
  table[0].resources = first.resources;
  for (size_t i = 0; i < rivals_.size(); ++i) {
    const Rival& rival = rivals_[i];
    Entrant& entrant = table[i + 1];
    entrant.name = rival.plan->name;
    entrant.flags = rival.plan->flags;
    if (rival.loaded != nullptr) {
      entrant.resources = rival.loaded->resources;
    } else {
      entrant.state = PP_VARIANT_DROPPED;
      entrant.reason = rival.flaw;
    }
  }
  return table;
}

const LoadedPlan& Workshop::plan(size_t entrant) {
  return entrant == 0 ? lineup_.first() : *rivals_[entrant - 1].loaded;
}

}  // namespace pp::runtime
