// A report as one HTML file, which is what --report writes.
#pragma once

#include <exception>
#include <string>
#include <vector>

#include "common/handles.hpp"
#include "timeline.hpp"

namespace pp::apps::page {

struct SourceFile {
  std::string path;
  std::string text;
};

// The module's files as they are now, since they may be edited during a long run.
std::vector<SourceFile> read_sources(const pp_module* module);

struct Run {
  std::string function;
  std::string command;  // that made the run
  std::string result;   // empty if there is none
  size_t calls = 1;
  double total_seconds = 0;
  double first_seconds = 0;
  double median_seconds = 0;
  pp_statistics statistics = {};
  const pp_report* report = nullptr;
};

// Watches the context for as long as it lives.
class Page {
 public:
  Page(pp_context* context, std::vector<SourceFile> sources);
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;

  // Stops watching, and gives the whole file.
  std::string finish(const Run& run);

 private:
  static void notify(void* page, const pp_event* event);

  pp_context* context_;
  std::vector<SourceFile> sources_;
  Timeline timeline_{pp_now_ns()};
  std::exception_ptr failure_;  // which `notify` cannot throw
  std::unique_ptr<pp_subscription, Releaser<pp_subscription_release>> subscription_;
};

}  // namespace pp::apps::page
