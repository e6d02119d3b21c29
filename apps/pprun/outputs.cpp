#include "outputs.hpp"

#include <strings.h>

#include "common/blame.hpp"
#include "npy.hpp"
#include "picture.hpp"

namespace pp::apps {
namespace {

namespace fs = std::filesystem;

bool has_extension(const fs::path& path, const char* extension) {
  return ::strcasecmp(path.extension().c_str(), extension) == 0;
}

std::vector<std::string> list_inputs(const Arguments& arguments, const pp_module* module) {
  std::vector<std::string> inputs = arguments.input_paths();
  for (size_t index = 0; index < pp_module_count_files(module); ++index) {
    inputs.emplace_back(pp_module_get_file(module, index));
  }
  return inputs;
}

void require_unused(const fs::path& target, const std::vector<Output>& others) {
  for (const Output& other : others) {
    if (other.target == target) {
      throw UsageError(other.subject + " writes the same file");
    }
  }
}

fs::path plan_target(const std::string& path, const std::vector<Output>& others,
                     const std::vector<std::string>& inputs) {
  fs::path target = resolve_output(path);
  require_unused(target, others);
  check_output(target, inputs);
  return target;
}

}  // namespace

std::vector<Output> plan_outputs(const std::vector<Assignment>& requests,
                                 const Arguments& arguments, const pp_module* module) {
  const std::vector<std::string> inputs = list_inputs(arguments, module);
  std::vector<Output> outputs;
  for (const Assignment& request : requests) {
    Output output = {"--out " + request.text(), request.name};
    blame(output.subject, [&] {
      const Array* array = arguments.plan_to_read(request.name);
      output.is_png = has_extension(request.value, ".png");
      if (output.is_png && array != nullptr) {
        check_fits_png(*array);
      } else if (!output.is_png && !has_extension(request.value, ".npy")) {
        throw UsageError("the file's name must end in .npy or .png");
      }
      output.target = plan_target(request.value, outputs, inputs);
    });
    outputs.push_back(output);
  }
  return outputs;
}

Output plan_page(const std::string& path, const std::vector<Output>& others,
                 const Arguments& arguments, const pp_module* module) {
  const std::vector<std::string> inputs = list_inputs(arguments, module);
  Output output = {"--report " + path};
  blame(output.subject, [&] {
    if (!has_extension(path, ".html") && !has_extension(path, ".htm")) {
      throw UsageError("the file's name must end in .html");
    }
    output.target = plan_target(path, others, inputs);
  });
  return output;
}

void check_apart(const std::string& option, const std::string& path,
                 const std::vector<Output>& outputs) {
  blame(option + " " + path, [&] { require_unused(resolve_output(path), outputs); });
}

StagedOutputs::StagedOutputs(const std::vector<Output>& outputs, pp_context* context,
                             const Arguments& arguments, Crew& crew, Progress& progress) {
  for (const Output& output : outputs) {
    progress.set_stage("writing " + output.target.filename().string());
    blame(output.subject, [&] {
      StagedFile* file = crew.rank() == 0 ? &files_.emplace_back(output.target) : nullptr;
      const Array array = arguments.read(context, output.name);
      if (output.is_png) {
        check_fits_png(array);
        crew.collect(array.view(), array.own(crew));
      } else {
        write_npy(array, file, crew);
      }
      if (file != nullptr && output.is_png) {
        write_png(array, *file);
      }
      if (file != nullptr) {
        file->close();
      }
    });
  }
}

void StagedOutputs::add(const Output& output, std::string_view text) {
  blame(output.subject, [&] {
    StagedFile& file = files_.emplace_back(output.target);
    file.write(text.data(), text.size());
    file.close();
  });
}

void StagedOutputs::commit() {
  for (StagedFile& file : files_) {
    file.commit();
  }
}

}  // namespace pp::apps
