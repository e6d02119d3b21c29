#include "tuning/ledger.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "context.hpp"

namespace pp::runtime {
namespace {

constexpr std::string_view kFormat = "perfport tuning 1";
constexpr double kTicksPerSecond = 1e12;

// Each device that placement tries brings new contests.
constexpr int kMostCreditedPeriods = 8;

// Each field ends with a zero byte, which no name holds.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  bool is_sound() const { return is_sound_; }
  bool at_end() const { return rest_.empty(); }

  std::string_view text() {
    const size_t end = rest_.find('\0');
    is_sound_ = is_sound_ && end != std::string_view::npos;
    const std::string_view field = rest_.substr(0, end);
    rest_.remove_prefix(is_sound_ ? end + 1 : rest_.size());
    return field;
  }

  uint64_t number() {
    const std::string_view field = text();
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(field.begin(), field.end(), value);
    is_sound_ = is_sound_ && error == std::errc() && end == field.end();
    return value;
  }

 private:
  std::string_view rest_;
  bool is_sound_ = true;
};

}  // namespace

std::string write_table(const Table& table, const std::string& seal) {
  std::string bytes;
  const auto put = [&](std::string_view field) { bytes.append(field).push_back('\0'); };
  put(kFormat);
  put(seal);
  for (const Entrant& entrant : table) {
    put(entrant.name);
    put(entrant.reason);
    for (const uint64_t number :
         {uint64_t{entrant.flags}, static_cast<uint64_t>(entrant.state), entrant.samples,
          static_cast<uint64_t>(std::llround(entrant.median_seconds * kTicksPerSecond))}) {
      put(std::to_string(number));
    }
  }
  return bytes;
}

Table read_table(std::string_view bytes, const std::string& seal) {
  FieldReader reader(bytes);
  if (reader.text() != kFormat || reader.text() != seal) {
    return {};
  }
  Table table;
  while (!reader.at_end()) {
    Entrant& entrant = table.emplace_back();
    entrant.name = reader.text();
    entrant.reason = reader.text();
    entrant.flags = static_cast<uint32_t>(reader.number());
    const uint64_t state = reader.number();
    if (state != PP_VARIANT_IN_USE && state != PP_VARIANT_SLOWER && state != PP_VARIANT_DROPPED) {
      return {};
    }
    entrant.state = static_cast<pp_variant_state>(state);
    entrant.samples = reader.number();
    entrant.median_seconds = static_cast<double>(reader.number()) / kTicksPerSecond;
  }
  if (!reader.is_sound() || std::ranges::count(table, PP_VARIANT_IN_USE, &Entrant::state) != 1) {
    return {};
  }
  return table;
}

CacheKey Ledger::key_of(const Device& device, const std::string& topic) const {
  const DeviceRecord& record = device.record();
  CacheKey key("tuning");
  key.add(identity_).add(device.plugin_name()).add(record.name).add(record.target);
  key.add(std::to_string(record.capability(PP_CAP_COMPUTE_UNITS)));
  key.add(record.driver).add(record.compiler).add(topic);
  return key;
}

SharedFinding Ledger::find(Device& device, const std::string& topic) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = findings_.try_emplace(device.id() + ' ' + topic);
  if (is_new && !identity_.empty()) {
    const CacheKey key = key_of(device, topic);
    Table table = read_table(device.context().cache().load(key).value_or(""), key.digest());
    if (!table.empty()) {
      entry->second =
          std::make_shared<const Finding>(Finding{&device, std::move(table), true, true});
    }
  }
  return entry->second;
}

void Ledger::note(const std::string& topic, const Finding& finding) {
  const Device& device = *finding.device;
  const std::lock_guard lock(mutex_);
  SharedFinding& entry = findings_[device.id() + ' ' + topic];
  if (finding.is_final && (!entry || !entry->is_final || entry->is_inherited)) {
    credited_periods_ = 0;
  }
  if (finding.is_final || !entry || !entry->is_final) {
    entry = std::make_shared<const Finding>(finding);
  }
  // Without a sample, all that is known is that this run could build or time nothing.
  if (finding.is_final && !identity_.empty() && finding.table[0].samples > 0) {
    const CacheKey key = key_of(device, topic);
    device.context().cache().store(key, write_table(finding.table, key.digest()));
  }
}

void Ledger::overrule(const std::string& topic, const Finding& finding) {
  const std::lock_guard lock(mutex_);
  findings_[finding.device->id() + ' ' + topic] = std::make_shared<const Finding>(finding);
}

bool Ledger::gives_credit(uint64_t period) {
  const std::lock_guard lock(mutex_);
  if (period != credited_period_ && credited_periods_ < kMostCreditedPeriods) {
    credited_period_ = period;
    ++credited_periods_;
  }
  return period == credited_period_;
}

void Ledger::renew_credit() {
  const std::lock_guard lock(mutex_);
  credited_periods_ = 0;
}

std::vector<SharedFinding> Ledger::findings() {
  const std::lock_guard lock(mutex_);
  std::vector<SharedFinding> all;
  for (const auto& [topic, finding] : findings_) {
    if (finding) {
      all.push_back(finding);
    }
  }
  return all;
}

}  // namespace pp::runtime
