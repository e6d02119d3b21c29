// Programs. WebGPU has no binaries, so what `compile` gives is the text, once wgpu has accepted it.
#pragma once

#include "gpu.hpp"
#include "wrapper.hpp"

namespace pp::webgpu {

std::string compiler_identity(const std::string& target);
std::string compile(const sdk::CompileRequest& request);

// Of group 1. Any two are interchangeable.
Owned<WGPUBindGroupLayout> create_argument_layout(Gpu& gpu);

struct Pipeline {
  Entry entry;
  Owned<WGPUBindGroupLayout> layout;  // of group 0
  Owned<WGPUComputePipeline> handle;
};

class Function : public sdk::Function {
 public:
  Function(Gpu& gpu, const Source& source, std::string name);

  const std::string& name() const { return name_; }
  const std::shared_ptr<const Pipeline>& pipeline() const { return usual_; }
  // For a dispatch that reads memory through one binding and writes it through another.
  const std::shared_ptr<const Pipeline>& pipeline_for_aliases();

 private:
  std::shared_ptr<const Pipeline> build(bool all_writable) const;

  Gpu& gpu_;
  const Source& source_;
  std::string name_;
  std::shared_ptr<const Pipeline> usual_;
  std::shared_ptr<const Pipeline> for_aliases_;
};

class Module : public sdk::Module {
 public:
  Module(Gpu& gpu, std::string_view text) : gpu_(gpu), source_(std::string(text)) {}

  Function& function(const std::string& entry) override {
    return functions_.try_emplace(entry, gpu_, source_, entry).first->second;
  }

 private:
  Gpu& gpu_;
  Source source_;
  std::map<std::string, Function> functions_;
};

}  // namespace pp::webgpu
