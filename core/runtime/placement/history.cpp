#include "placement/history.hpp"

#include <cstring>

#include "support/error.hpp"

namespace pp::runtime {
namespace {

// Raise it when the layout or the meaning of what is stored changes.
constexpr int kFormat = 1;
static_assert(sizeof(StoredSite) == 184 && sizeof(Calibration) == 1320, "raise kFormat");

template <typename T>
std::vector<T> decode(const std::optional<std::string>& bytes) {
  if (!bytes || bytes->empty() || bytes->size() % sizeof(T) != 0) {
    return {};
  }
  std::vector<T> items(bytes->size() / sizeof(T));
  std::memcpy(items.data(), bytes->data(), bytes->size());
  return items;
}

template <typename T>
std::string_view encode(std::span<const T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

bool is_sound(const StoredSite& site) {
  const auto& [bytes, operations, fp64_operations, parallelism] = site.work;
  const std::array<double, 5> figures{bytes, operations, fp64_operations, parallelism,
                                      site.timings.best};
  return std::ranges::all_of(figures, [](double x) { return std::isfinite(x) && x >= 0; }) &&
         std::ranges::all_of(site.timings.samples, &Samples::is_sound);
}

}  // namespace

History::History(const DiskCache& cache, const std::string& plugin, const DeviceRecord& device)
    : cache_(cache) {
  device_.add(concat(kFormat)).add(plugin).add(device.name).add(device.driver).add(device.target);
  device_.add(device.compiler).add(device.uuid).add(device.pci_address);
  device_.add(concat(device.capability(PP_CAP_COMPUTE_UNITS)));
}

CacheKey History::key_for(std::string_view kernel) const {
  return CacheKey(device_).add(kernel);
}

std::optional<Calibration> History::load_calibration() const {
  const std::vector items = decode<Calibration>(cache_.load(key_for("")));
  return items.size() == 1 && items[0].is_sound() ? std::optional(items[0]) : std::nullopt;
}

void History::store_calibration(const Calibration& calibration) const {
  cache_.store(key_for(""), encode<Calibration>({&calibration, 1}));
}

std::vector<StoredSite> History::load_sites(const std::string& kernel) const {
  std::vector sites = decode<StoredSite>(cache_.load(key_for(kernel)));
  if (!std::ranges::all_of(sites, is_sound)) {
    sites.clear();
  }
  return sites;
}

void History::store_sites(const std::string& kernel, std::vector<StoredSite> sites) const {
  for (const StoredSite& stored : load_sites(kernel)) {
    const auto is_same = [&](const StoredSite& ours) {
      return key_of(ours.work) == key_of(stored.work);
    };
    if (std::ranges::none_of(sites, is_same)) {
      sites.push_back(stored);
    }
  }
  cache_.store(key_for(kernel), encode<StoredSite>(sites));
}

}  // namespace pp::runtime
