#include "outputs.hpp"

#include <list>
#include <set>

#include "common/blame.hpp"
#include "common/file.hpp"
#include "common/tool.hpp"

namespace pp::apps {
namespace {

namespace fs = std::filesystem;

bool holds(const fs::path& file, const std::string& content) {
  return fs::exists(file) && InputFile(file).head(content.size() + 1) == content;
}

}  // namespace

void write_outputs(const std::vector<Output>& outputs, const std::vector<std::string>& inputs) {
  const DeferredInterrupts interrupts;
  std::list<StagedFile> files;
  std::set<fs::path> targets;
  for (const Output& output : outputs) {
    if (output.path.empty()) {
      continue;
    }
    blame(output.option + " " + output.path, [&] {
      const fs::path target = resolve_output(output.path);
      if (!targets.insert(target).second) {
        throw UsageError("another option writes the same file");
      }
      check_output(target, inputs);
      if (!output.keeps_time || !holds(target, output.content)) {
        StagedFile& file = files.emplace_back(target);
        file.write(output.content.data(), output.content.size());
        file.close();
      }
    });
  }
  for (const Output& output : outputs) {
    if (output.path.empty()) {
      print(output.content);
    }
  }
  for (StagedFile& file : files) {
    file.commit();
  }
}

}  // namespace pp::apps
