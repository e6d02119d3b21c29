// Whether a user who never names a device would ever wish they had.
#include "suites/placement/placement.hpp"

#include "suites/placement/lab.hpp"

namespace pp::bench {

void on_card(const Run& run, const Device* card, const std::string& name,
             const std::function<void(const std::string& name)>& body) {
  if (!run.wants(name)) {
    return;
  }
  if (card == nullptr) {
    run.report.add_note("'" + name + "' is left out: it needs a cuda device");
    return;
  }
  run.attempt(name, [&] { body(name); });
}

void compare_times(const Run& run, Row row, const Contender& ours, const Contender& baseline) {
  // These jobs take milliseconds, and vary little.
  constexpr int kMostSamples = 21;
  const std::vector<Measurement> seconds =
      measure({ours, baseline}, std::min(run.settings.max_samples, kMostSamples));
  row.suite = run.suite;
  row.unit = "us";
  row.ours = scaled(seconds[0], kMicroseconds);
  row.baseline = scaled(seconds[1], kMicroseconds);
  run.report.add(std::move(row));
}

void run_placement(const Run& run) {
  const Lab lab(run);
  const auto found = std::ranges::find_if(
      lab.devices(), [](const Device& device) { return device.id.starts_with("cuda:"); });
  const Device* card = found != lab.devices().end() ? &*found : nullptr;
  measure_deciding(run, lab);
  measure_sequences(run, lab, card);
  measure_transfers(run, lab, card);
  measure_contests(run, lab);
}

}  // namespace pp::bench
