#include "page.hpp"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/blame.hpp"
#include "common/file.hpp"
#include "explanation.hpp"

namespace pp::apps::page {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kTemplate =
#include "page.inc"
    ;
constexpr std::string_view kDataMark = "{{data}}";
constexpr std::string_view kBundleMagic = "\x89perfport bundle ";

std::string id_of(const pp_device* device) {
  return query<pp_device_info>(pp_device_get_info, device).id;
}

Json devices_json(pp_context* context) {
  size_t count = 0;
  check(pp_context_count_devices(context, &count));
  Json devices = Json::array();
  for (size_t index = 0; index < count; ++index) {
    pp_device* device = nullptr;
    check(pp_context_get_device(context, index, &device));
    const auto info = query<pp_device_info>(pp_device_get_info, device);
    const auto rates = query<pp_device_rates>(pp_device_get_rates, device);
    devices.push_back({{"id", info.id},
                       {"name", info.name},
                       {"target", info.target},
                       {"hardware", info.hardware},
                       {"bandwidth", rates.bytes_per_second},
                       {"fp32", rates.fp32_per_second},
                       {"fp64", rates.fp64_per_second}});
  }
  return devices;
}

Json candidate_json(const pp_candidate& candidate) {
  return {{"device", candidate.device},
          {"chosen", candidate.chosen != 0},
          {"canServe", candidate.can_serve != 0},
          {"reason", candidate.reason},
          {"predicted", candidate.predicted_seconds},
          {"startup", candidate.startup_seconds},
          {"transfer", candidate.transfer_seconds},
          {"run", candidate.run_seconds},
          {"company", candidate.company_seconds},
          {"measured", candidate.measured_seconds},
          {"samples", candidate.samples}};
}

Json visit_json(const Visit& visit, size_t file) {
  const pp_loop_report& loop = visit.loop;
  Json candidates = Json::array();
  for (const pp_candidate& candidate : visit.candidates) {
    candidates.push_back(candidate_json(candidate));
  }
  return {{"file", file},
          {"line", loop.line},
          {"column", loop.column},
          {"sequential", loop.is_sequential != 0},
          {"device", loop.device},
          {"launches", loop.launches},
          {"fusedLaunches", loop.fused_launches},
          {"fusedLine", loop.fused_line},
          {"seconds", loop.seconds},
          {"bytes", loop.bytes},
          {"operations", loop.operations + loop.fp64_operations},
          {"rooflineSeconds", loop.roofline_seconds},
          {"ceiling", loop.ceiling},
          {"bytesMoved", loop.bytes_moved},
          {"schedule", loop.schedule},
          {"notes", loop.notes},
          {"registers", loop.resources->registers},
          {"sharedBytes", loop.resources->shared_bytes},
          {"spilledBytes", loop.resources->spilled_bytes},
          {"occupancy", loop.resources->occupancy},
          {"variants", loop.variants},
          {"variantsWaiting", loop.variants_waiting},
          {"tuningGain", loop.tuning_gain},
          {"candidates", candidates}};
}

// The first of the sources, and any other that holds a loop.
std::vector<std::string> paths_to_show(const std::vector<Visit>& visits,
                                       const std::vector<SourceFile>& sources) {
  std::vector<std::string> paths;
  if (!sources.empty()) {
    paths.push_back(sources.front().path);
  }
  for (const auto& [loop, candidates] : visits) {
    if (std::ranges::count(paths, loop.file) == 0) {
      paths.emplace_back(loop.file);
    }
  }
  return paths;
}

// A span is five numbers, and its start counts from the previous one's, which keeps it short.
Json tracks_json(const Timeline& timeline) {
  Json tracks = Json::array();
  for (const auto& [key, spans] : timeline.tracks()) {
    const auto& [device, kind, queue, is_trial, name, variant] = key;
    std::vector<int64_t> numbers;
    int64_t previous = 0;
    for (const Span& span : spans) {
      numbers.insert(numbers.end(),
                     {span.start - previous, span.busy, span.end - span.start - span.busy,
                      static_cast<int64_t>(span.count), static_cast<int64_t>(span.bytes)});
      previous = span.start;
    }
    tracks.push_back({{"device", device != nullptr ? id_of(device) : ""},
                      {"kind", kind},
                      {"queue", queue},
                      {"trial", is_trial},
                      {"name", name},
                      {"variant", variant},
                      {"spans", numbers}});
  }
  return tracks;
}

// ASCII with no '<', so that nothing in it can end the element or start a comment.
std::string as_script_text(const Json& data) {
  std::string text;
  for (const char c : data.dump(-1, ' ', true, Json::error_handler_t::replace)) {
    text += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  }
  return text;
}

}  // namespace

// Only what the module itself read: a bundle names files too, and could name any.
std::vector<SourceFile> read_sources(const pp_module* module) {
  std::vector<SourceFile> sources;
  for (size_t index = 0; index < pp_module_count_files(module); ++index) {
    const std::string path = pp_module_get_file(module, index);
    if (!std::filesystem::is_regular_file(path)) {
      continue;  // A pipe cannot be read again.
    }
    blame(path, [&] {
      const InputFile file(path);
      if (file.head(kBundleMagic.size()) != kBundleMagic) {
        sources.push_back({path, file.head(file.size())});
      }
    });
  }
  return sources;
}

Page::Page(pp_context* context, std::vector<SourceFile> sources)
    : context_(context), sources_(std::move(sources)) {
  const pp_subscriber subscriber = {sizeof subscriber, notify, this};
  subscription_ = create<decltype(subscription_)>(pp_context_subscribe, context, &subscriber);
}

void Page::notify(void* page, const pp_event* event) {
  Page& self = *static_cast<Page*>(page);
  try {
    if (!self.failure_) {
      self.timeline_.add(*event);
    }
  } catch (...) {
    self.failure_ = std::current_exception();
  }
}

std::string Page::finish(const Run& run) {
  check(pp_context_finish(context_));
  subscription_.reset();
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  Json data = {{"function", run.function},
               {"command", run.command},
               {"result", run.result},
               {"calls", run.calls},
               {"totalSeconds", run.total_seconds},
               {"firstSeconds", run.first_seconds},
               {"seconds", run.median_seconds},
               {"compiles", run.statistics.compiles},
               {"compileSeconds", run.statistics.compile_seconds},
               {"startupSeconds", run.statistics.startup_seconds},
               {"bytesMoved", run.statistics.bytes_moved},
               {"warnings", pp_report_warnings(run.report)},
               {"devices", devices_json(context_)},
               {"files", Json::array()},
               {"visits", Json::array()},
               {"grain", timeline_.grain_ns()},
               {"tracks", tracks_json(timeline_)}};
  const std::vector<Visit> visits = read_visits(run.report);
  const std::vector<std::string> paths = paths_to_show(visits, sources_);
  for (const std::string& path : paths) {
    const auto source = std::ranges::find(sources_, path, &SourceFile::path);
    data["files"].push_back(
        {{"path", path}, {"text", source != sources_.end() ? Json(source->text) : Json()}});
  }
  for (const Visit& visit : visits) {
    const size_t file = std::ranges::find(paths, visit.loop.file) - paths.begin();
    data["visits"].push_back(visit_json(visit, file));
  }
  std::string html(kTemplate);
  return html.replace(html.find(kDataMark), kDataMark.size(), as_script_text(data));
}

}  // namespace pp::apps::page
