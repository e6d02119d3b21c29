// The page that --report writes.
#pragma once

#include <exception>
#include <string>
#include <vector>

#include "../summary.hpp"
#include "common/handles.hpp"
#include "timeline.hpp"

namespace pp::apps::page {

struct SourceFile {
  std::string path;
  std::string text;
};

// Watches the context for as long as it lives.
class Page {
 public:
  // Reads the module's files at once, since they may be edited during a long run.
  Page(pp_context* context, const pp_module* module, std::vector<std::string> command);
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;

  // Stops watching, and gives the whole file.
  std::string finish(const Summary& summary);

 private:
  static void notify(void* page, const pp_event* event);

  pp_context* context_;
  std::vector<std::string> command_;
  std::vector<SourceFile> sources_;
  Timeline timeline_{pp_now_ns()};
  std::exception_ptr failure_;  // which `notify` cannot throw
  std::unique_ptr<pp_subscription, Releaser<pp_subscription_release>> subscription_;
};

}  // namespace pp::apps::page
