// Device code, and its module on each device that has needed it.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "context.hpp"

struct pp_program {};

namespace pp::runtime {

class Program : public pp_program, public Counted<Program> {
 public:
  Program(Context& context, const pp_program_desc& desc);
  ~Program();

  Context& context() const { return *context_; }
  const std::string& dialect() const { return dialect_; }
  const std::string& code() const { return code_; }
  const std::string& binary_target() const { return binary_target_; }
  // Adds all of its own that its compiled code depends on.
  void add_to(CacheKey& key) const;

  // Compiles and loads for a started device if need be. The function lives as long as the program.
  pp_backend_function* function(Device& device, const std::string& entry);

  std::string compile_ahead(const Target& target) const;

 private:
  struct Module {
    pp_backend_module* handle = nullptr;
    std::optional<Error> failure;
    std::map<std::string, pp_backend_function*> functions;
  };

  pp_backend_module* build(Device& device) const;
  pp_status compile(const pp_plugin& plugin, const std::string& target, std::string& binary) const;
  std::optional<CacheKey> cache_key(const Device& device) const;
  bool may_read_files() const;

  Ref<Context> context_;
  const std::string dialect_;
  const std::string binary_target_;
  const std::string generator_;
  const uint32_t flags_;
  std::string code_;
  std::vector<std::string> options_;

  std::mutex mutex_;  // held while compiling, so that racing threads compile once
  std::map<Device*, Module> modules_;
};

}  // namespace pp::runtime
