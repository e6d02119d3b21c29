// The C API: checks its arguments, and forwards.
#include <perfport/compiler.h>
#include <perfport/observe.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "dsl/dot.hpp"
#include "exec/report.hpp"
#include "listing.hpp"
#include "run/call.hpp"
#include "run/module.hpp"
#include "support/boundary.hpp"
#include "verify/verify.hpp"

using namespace pp::compiler;

struct pp_module : Module {
  using Module::Module;

  std::atomic<int> references = 1;
};

namespace {

std::vector<std::string> read_strings(const char* const* strings, size_t count) {
  std::vector<std::string> copies;
  for (size_t i = 0; i < count; i++) {
    require(strings != nullptr && strings[i] != nullptr, "a string in a list is null");
    copies.emplace_back(strings[i]);
  }
  return copies;
}

std::optional<std::string> read_text(const char* text, size_t size) {
  return text == nullptr ? std::nullopt
                         : std::optional(std::string(text, size > 0 ? size : std::strlen(text)));
}

const pp_record* handle_of(const std::shared_ptr<const Record>& record) {
  return reinterpret_cast<const pp_record*>(record.get());
}

const Record& record_of(const pp_record* handle) {
  require(handle != nullptr, "the record is null");
  return *reinterpret_cast<const Record*>(handle);
}

Variables::State& find_variable(pp_module* module, const char* name) {
  require(module != nullptr && name != nullptr, "a variable needs a module and a name");
  return module->variable(name);
}

bool is_named(const Variables::State* state) {
  return !state->global.name.empty();
}

pp_variable describe(const Variables::State& state) {
  const Global& global = state.global;
  return {.name = global.name.c_str(),
          .kind = global.is_pointer   ? PP_VARIABLE_POINTER
                  : state.is_scalar() ? PP_VARIABLE_SCALAR
                                      : PP_VARIABLE_ARRAY,
          .type = public_type(global.type),
          .record = handle_of(global.type.record),
          .extents = global.type.extents.data(),
          .rank = global.type.extents.size(),
          .is_const = global.is_const,
          .is_extern = !global.is_defined};
}

std::string draw_graphs(const std::vector<const Program*>& programs) {
  std::string text;
  for (const Program* program : programs) {
    text += dsl::draw_graph(program->source);
  }
  return text;
}

// Shows a call to whoever watches its context.
class CallRange {
 public:
  explicit CallRange(const pp_function& function)
      : is_open_(function.context() != nullptr &&
                 pp_range_begin(function.context(), function.program().source.name.c_str()) ==
                     PP_OK) {}
  CallRange(const CallRange&) = delete;
  ~CallRange() {
    if (is_open_) {
      pp_range_end();
    }
  }

 private:
  bool is_open_;
};

void make_call(pp_function& function, const pp_call_desc& call, const Job& job, pp_scalar* result) {
  const DefaultFloatingPoint floating_point;
  const CallRange range(function);
  const Scalar value = (call.flags & PP_CALL_VERIFY) != 0 ? verify_call(function, call, job)
                                                          : call_function(function, call, job);
  if (result != nullptr) {
    result->u = value.u;
  }
}

}  // namespace

pp_status pp_module_load(pp_context* context, const pp_module_desc* desc, pp_module** module) {
  return guarded([&] {
    const pp_module_desc given = read_sized(desc);
    require(module != nullptr && given.path != nullptr,
            "pp_module_load needs a path and an output");
    require(given.fp >= PP_FP_DEFAULT && given.fp <= PP_FP_REORDER, "unknown floating-point mode");
    SourceOptions options{
        .path = given.path,
        .defines = read_strings(given.defines, given.define_count),
        .include_dirs = read_strings(given.include_dirs, given.include_dir_count)};
    options.text = read_text(given.text, given.text_size);
    for (size_t i = 0; i < given.more_source_count; i++) {
      require(given.more_sources != nullptr && given.more_sources[i].path != nullptr,
              "a further source needs a path");
      const pp_source& source = given.more_sources[i];
      options.more_sources.push_back({source.path, read_text(source.text, source.text_size)});
    }
    const DefaultFloatingPoint floating_point;
    *module = new pp_module(context, std::move(options), given.fp);
  });
}

void pp_module_retain(pp_module* module) {
  if (module != nullptr) {
    module->references++;
  }
}

void pp_module_release(pp_module* module) {
  if (module != nullptr && --module->references == 0) {
    delete module;
  }
}

size_t pp_module_count_files(const pp_module* module) {
  return module == nullptr ? 0 : module->files().size();
}

const char* pp_module_get_file(const pp_module* module, size_t index) {
  return index < pp_module_count_files(module) ? module->files()[index].c_str() : nullptr;
}

size_t pp_module_count_definitions(const pp_module* module) {
  return module == nullptr ? 0 : module->definitions().size();
}

pp_status pp_module_get_definition(const pp_module* module, size_t index,
                                   pp_definition* definition) {
  return guarded([&] {
    require(index < pp_module_count_definitions(module),
            "the module has no function of that number");
    const Definition& found = module->definitions()[index];
    write_sized(definition, {0, found.name.c_str(), found.has_directives, found.is_static});
  });
}

pp_status pp_module_find_function(pp_module* module, const char* name, pp_function** function) {
  return guarded([&] {
    require(module != nullptr && name != nullptr && function != nullptr,
            "pp_module_find_function needs a module, a name and an output");
    const DefaultFloatingPoint floating_point;
    *function = &module->function(name);
  });
}

pp_type pp_function_result_type(const pp_function* function) {
  const Variable result = function == nullptr ? nullptr : function->program().source.result;
  return static_cast<pp_type>(result ? result->type : Type::Void);
}

size_t pp_function_count_parameters(const pp_function* function) {
  return function == nullptr ? 0 : function->program().source.parameters.size();
}

pp_status pp_function_get_parameter(const pp_function* function, size_t index,
                                    pp_parameter* parameter) {
  return guarded([&] {
    require(index < pp_function_count_parameters(function),
            "the function has no parameter of that number");
    const Parameter& found = function->program().source.parameters[index];
    const Variable& variable = found.variable;
    const size_t rank = variable->is_pointer ? function->program().source.extents.size() : 0;
    const pp_scalar default_value = {.u = found.default_value.value_or(Scalar()).u};
    write_sized(parameter, {0, variable->name.c_str(),
                            found.record ? PP_TYPE_RECORD : static_cast<pp_type>(variable->type),
                            variable->is_pointer && !found.is_copied, function->writes(variable),
                            found.is_plain_char, handle_of(found.record), rank,
                            found.default_value.has_value(), default_value});
  });
}

pp_status pp_record_get_info(const pp_record* record, pp_record_info* info) {
  return guarded([&] {
    const Record& found = record_of(record);
    write_sized(info, {0, found.name.c_str(), static_cast<size_t>(found.size),
                       static_cast<size_t>(found.alignment), found.members.size()});
  });
}

pp_status pp_record_get_member(const pp_record* record, size_t index, pp_member* member) {
  return guarded([&] {
    require(index < record_of(record).members.size(), "the struct has no member of that number");
    const auto& [name, type, offset] = record_of(record).members[index];
    write_sized(member, {0, name.c_str(), static_cast<size_t>(offset), public_type(type),
                         type.is_plain_char, handle_of(type.record), type.extents.data(),
                         type.extents.size()});
  });
}

pp_status pp_module_find_variable(pp_module* module, const char* name, pp_variable* variable) {
  return guarded([&] {
    const DefaultFloatingPoint floating_point;
    write_sized(variable, describe(find_variable(module, name)));
  });
}

size_t pp_function_count_variables(const pp_function* function) {
  return function == nullptr ? 0 : std::ranges::count_if(function->states(), is_named);
}

pp_status pp_function_get_variable(const pp_function* function, size_t index,
                                   pp_variable* variable) {
  return guarded([&] {
    require(index < pp_function_count_variables(function),
            "the function has no variable of that number");
    std::vector<Variables::State*> named;
    std::ranges::copy_if(function->states(), std::back_inserter(named), is_named);
    write_sized(variable, describe(*named[index]));
  });
}

pp_status pp_module_set_value(pp_module* module, const char* name, const pp_value* value) {
  return guarded([&] {
    const DefaultFloatingPoint floating_point;
    Variables::State& state = find_variable(module, name);
    module->variables().set(state, value);
  });
}

pp_status pp_module_get_value(pp_module* module, const char* name, pp_value* value) {
  return guarded([&] {
    require(value != nullptr, "pp_module_get_value needs an output");
    const DefaultFloatingPoint floating_point;
    Variables::State& state = find_variable(module, name);
    *value = module->variables().get(state);
  });
}

pp_status pp_emit(pp_function* const* functions, size_t count, const char* dialect,
                  void (*sink)(void* user, const char* text, size_t size), void* user) {
  return guarded([&] {
    require(dialect != nullptr && sink != nullptr, "pp_emit needs a dialect and a sink");
    std::vector<const Program*> programs;
    for (size_t i = 0; i < count; i++) {
      require(functions != nullptr && functions[i] != nullptr, "a function is null");
      programs.push_back(&functions[i]->program());
    }
    const DefaultFloatingPoint floating_point;
    const std::string text = std::string_view(dialect) == "dot" ? draw_graphs(programs)
                                                                : make_listing(programs, dialect);
    sink(user, text.c_str(), text.size());
  });
}

pp_status pp_module_bundle(pp_module* module, const pp_bundle_desc* desc,
                           void (*sink)(void* user, const char* bytes, size_t size), void* user) {
  return guarded([&] {
    const pp_bundle_desc given = read_sized(desc);
    require(module != nullptr && sink != nullptr, "pp_module_bundle needs a module and a sink");
    require(given.functions != nullptr || given.function_count == 0, "the functions are null");
    const DefaultFloatingPoint floating_point;
    const std::string bytes = module->bundle({given.functions, given.function_count},
                                             read_strings(given.targets, given.target_count));
    sink(user, bytes.data(), bytes.size());
  });
}

pp_status pp_function_call(pp_function* function, const pp_call_desc* call, pp_scalar* result) {
  return guarded([&] {
    require(function != nullptr, "the function is null");
    const pp_call_desc given = read_sized(call);
    Job job;
    if (given.checkpoint != nullptr) {
      job.checkpoint = read_sized(given.checkpoint);
      require(job.checkpoint.path != nullptr && *job.checkpoint.path != '\0' &&
                  job.checkpoint.every > 0,
              "a checkpoint needs a path, and at least one step between two");
      require((given.flags & PP_CALL_VERIFY) == 0, "a verified call takes no checkpoints");
    }
    pp_ranks ranks = {};
    if (given.ranks != nullptr) {
      ranks = read_sized(given.ranks);
      require(ranks.rank < ranks.count && ranks.count <= INT32_MAX && ranks.gather != nullptr &&
                  ranks.pack != nullptr && ranks.send != nullptr && ranks.finish != nullptr,
              "the ranks need a count, a rank below it, and all their functions");
      job.ranks = &ranks;
      job.cuts = ranks.cuts;
    }
    if (given.checkpoint != nullptr || given.ranks != nullptr) {
      job.source = function->module->digest();
    }
    make_call(*function, given, job, result);
  });
}

pp_status pp_report_create(pp_report** report) {
  return guarded([&] {
    require(report != nullptr, "pp_report_create needs an output");
    *report = new pp_report();
  });
}

void pp_report_release(pp_report* report) {
  delete report;
}

size_t pp_report_count_loops(const pp_report* report) {
  return report == nullptr ? 0 : report->loops.size();
}

pp_status pp_report_get_loop(const pp_report* report, size_t index, pp_loop_report* loop) {
  return guarded([&] {
    require(index < pp_report_count_loops(report), "the report has no loop of that number");
    write_sized(loop, report->loops[index]->describe());
  });
}

pp_status pp_report_get_candidate(const pp_report* report, size_t loop, size_t index,
                                  pp_candidate* candidate) {
  return guarded([&] {
    require(loop < pp_report_count_loops(report), "the report has no loop of that number");
    const LoopReport& found = *report->loops[loop];
    require(index < found.candidates.size(), "the loop has no candidate of that number");
    write_sized(candidate, found.describe(found.candidates[index]));
  });
}

pp_status pp_report_get_verification(const pp_report* report, pp_verification* verification) {
  return guarded([&] {
    require(report != nullptr, "the report is null");
    write_sized(verification, report->verification);
  });
}

const char* pp_report_warnings(const pp_report* report) {
  return report == nullptr ? "" : report->warnings.text().c_str();
}
