#include "explain.hpp"

#include "report/explanation.hpp"

namespace pp::python {
namespace {

pp_statistics statistics() {
  return query<pp_statistics>(pp_context_get_statistics, context());
}

pp_statistics statistics_since(const pp_statistics& before) {
  pp_statistics now = statistics();
  now.compiles -= before.compiles;
  now.compile_seconds -= before.compile_seconds;
  now.startup_seconds -= before.startup_seconds;
  now.bytes_moved -= before.bytes_moved;
  return now;
}

nb::list describe_loops(const std::vector<apps::Visit>& visits) {
  nb::list loops;
  for (const auto& [loop, candidates] : visits) {
    nb::dict fields;
    fields["file"] = to_text(loop.file);
    fields["line"] = loop.line;
    fields["device"] = to_text(loop.device);
    fields["is_sequential"] = loop.is_sequential != 0;
    fields["launches"] = loop.launches;
    fields["seconds"] = loop.seconds;
    fields["bytes"] = loop.bytes;
    fields["operations"] = loop.operations;
    fields["fp64_operations"] = loop.fp64_operations;
    fields["schedule"] = to_text(loop.schedule);
    loops.append(fields);
  }
  return loops;
}

}  // namespace

nb::object explain(const Function& function, const nb::args& positional, const nb::kwargs& named) {
  using namespace nb::literals;
  pp_context* const shared = context();
  const std::string& name = function.signature().name();
  const std::string command =
      to_utf8(helper("perfport._report", "spell_call")(to_text(name), positional, named));
  const auto report = apps::create<apps::Report>(pp_report_create);
  without_gil([&] { check(pp_context_finish(shared)); });

  apps::page::Page page(shared, function.owner().sources());
  const pp_statistics before = statistics();
  const int64_t start = pp_now_ns();
  const nb::object result = function.call(positional, named, report.get());
  without_gil([&] { check(pp_context_finish(shared)); });
  const double seconds = 1e-9 * static_cast<double>(pp_now_ns() - start);

  const apps::page::Run run = {.function = name,
                               .command = command,
                               .result = result.is_none() ? "" : nb::str(result).c_str(),
                               .total_seconds = seconds,
                               .first_seconds = seconds,
                               .median_seconds = seconds,
                               .statistics = statistics_since(before),
                               .report = report.get()};
  const std::string html = without_gil([&] { return page.finish(run); });
  const std::vector<apps::Visit> visits = apps::read_visits(report.get());
  return helper("perfport._report", "Report")(
      "result"_a = result, "seconds"_a = seconds, "compiles"_a = run.statistics.compiles,
      "bytes_moved"_a = run.statistics.bytes_moved, "loops"_a = describe_loops(visits),
      "text"_a = to_text(pp_report_warnings(report.get()) + apps::format_explanation(visits)),
      "html"_a = to_text(html));
}

}  // namespace pp::python
