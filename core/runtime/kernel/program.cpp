#include "kernel/program.hpp"

#include <array>

#include "discovery/loader.hpp"
#include "support/log.hpp"
#include "support/sized.hpp"

namespace pp::runtime {
namespace {

// These belong to the compiler's installation, which its identity already stands for.
constexpr std::array<std::string_view, 9> kCompilerHeaders{
    "<float.h>",  "<limits.h>", "<math.h>",   "<stdatomic.h>", "<stdbool.h>",
    "<stddef.h>", "<stdint.h>", "<stdlib.h>", "<string.h>"};

std::string_view skip_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

bool includes_other_headers(std::string_view source) {
  constexpr std::string_view kInclude = "include";
  for (size_t at = source.find('#'); at != std::string_view::npos; at = source.find('#', at + 1)) {
    const std::string_view directive = skip_blanks(source.substr(at + 1));
    if (directive.starts_with(kInclude)) {
      const std::string_view header = skip_blanks(directive.substr(kInclude.size()));
      const auto is_named = [&](std::string_view name) { return header.starts_with(name); };
      if (std::ranges::none_of(kCompilerHeaders, is_named)) {
        return true;
      }
    }
  }
  return false;
}

bool names_files(std::string_view option) {
  return option.starts_with("-I") || option.starts_with("-i") || option.starts_with('@') ||
         option.find("include") != std::string_view::npos;
}

pp_status load(Device& device, const std::string& binary, pp_backend_module*& module) {
  return device.plugin().module_load(device.handle(), binary.data(), binary.size(), &module);
}

}  // namespace

Program::Program(Context& context, const pp_program_desc& desc)
    : context_(context),
      dialect_(or_empty(desc.dialect)),
      binary_target_(or_empty(desc.binary_target)),
      generator_(or_empty(desc.generator)),
      flags_(desc.flags) {
  require(!dialect_.empty(), "a program needs a dialect");
  require(desc.code != nullptr, "a program needs code");
  const auto* code = static_cast<const char*>(desc.code);
  code_ = desc.code_size != 0 ? std::string(code, desc.code_size) : std::string(code);
  for (const char* option : read_array(desc.options, desc.option_count, "options")) {
    require(option != nullptr, "one of the program's options is NULL");
    options_.emplace_back(option);
  }
}

Program::~Program() {
  for (const auto& [device, module] : modules_) {
    if (module.handle != nullptr) {
      device->drain();
      device->plugin().module_unload(module.handle);
    }
  }
}

pp_backend_function* Program::function(Device& device, const std::string& entry) {
  const std::lock_guard lock(mutex_);
  Module& module = modules_[&device];
  if (module.failure) {
    throw Error(*module.failure);
  }
  if (module.handle == nullptr) {
    try {
      module.handle = build(device);
    } catch (const Error& error) {
      if (error.status() == PP_ERROR_COMPILE || error.status() == PP_ERROR_UNSUPPORTED) {
        module.failure = error;
      }
      throw;
    }
  }
  pp_backend_function*& function = module.functions[entry];
  if (function == nullptr) {
    device.check(device.plugin().module_function(module.handle, entry.c_str(), &function),
                 concat("looking up '", entry, "'").c_str());
  }
  return function;
}

pp_backend_module* Program::build(Device& device) const {
  pp_backend_module* module = nullptr;
  if (!binary_target_.empty()) {
    // Another variant may still serve: the binary may only be too new for this machine.
    const pp_status status = load(device, code_, module);
    device.check(
        status == PP_OK || status == PP_ERROR_OUT_OF_MEMORY ? status : PP_ERROR_UNSUPPORTED,
        "loading a binary");
    return module;
  }
  const std::optional<CacheKey> key = cache_key(device);
  if (const auto cached = key ? context_->cache().load(*key) : std::nullopt) {
    if (load(device, *cached, module) == PP_OK) {
      return module;
    }
    log(PP_LOG_WARNING, device.id(), " refused cached code: ", last_error());
  }
  log(PP_LOG_INFO, "compiling ", code_.size(), " bytes of ", dialect_, " for ", device.id());
  std::string binary;
  device.check(compile(device.plugin(), device.record().target, binary), "compiling");
  device.check(load(device, binary, module), "loading compiled code");
  if (key) {
    context_->cache().store(*key, binary);
  }
  return module;
}

std::string Program::compile_ahead(const Target& target) const {
  require(binary_target_.empty(), "the program is a binary already");
  require(dialect_ == target.typical.dialect, "the program is in '", dialect_, "', and ", target.id,
          " takes '", target.typical.dialect, "'");
  std::string binary;
  if (const pp_status status = compile(target.plugin, target.typical.target, binary);
      status != PP_OK) {
    fail(status, "cannot compile for ", target.id, ": ", last_error());
  }
  return binary;
}

pp_status Program::compile(const pp_plugin& plugin, const std::string& target,
                           std::string& binary) const {
  std::vector<const char*> options;
  for (const std::string& option : options_) {
    options.push_back(option.c_str());
  }
  const pp_compile_request request{.struct_size = sizeof(request),
                                   .target = target.c_str(),
                                   .source = code_.c_str(),
                                   .source_size = code_.size(),
                                   .flags = flags_,
                                   .options = options.data(),
                                   .option_count = options.size()};
  const Stopwatch stopwatch(context_->statistics().compile_seconds);
  ++context_->statistics().compiles;
  const Clock::time_point start = Clock::now();
  const pp_status status = plugin.compile(&request, append_bytes, &binary);
  context_->observers().compiled(target, start);
  return status;
}

// Nothing if the code depends on something that a key cannot see.
std::optional<CacheKey> Program::cache_key(const Device& device) const {
  const DeviceRecord& record = device.record();
  if (record.compiler.empty() || may_read_files()) {
    return std::nullopt;
  }
  CacheKey key("code");
  key.add(device.plugin_name()).add(record.compiler).add(record.target);
  add_to(key);
  return key;
}

void Program::add_to(CacheKey& key) const {
  key.add(dialect_).add(generator_).add(concat(flags_)).add(code_);
  for (const std::string& option : options_) {
    key.add(option);
  }
}

bool Program::may_read_files() const {
  return includes_other_headers(code_) || std::ranges::any_of(options_, names_files);
}

}  // namespace pp::runtime
