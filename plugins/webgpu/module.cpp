#include "module.hpp"

#include <algorithm>

namespace pp::webgpu {
namespace {

Owned<WGPUShaderModule> create_shader(Gpu& gpu, std::string_view text) {
  const WGPUShaderSourceWGSL source{.chain = {.sType = WGPUSType_ShaderSourceWGSL},
                                    .code = view_of(text)};
  const WGPUShaderModuleDescriptor descriptor{.nextInChain = &source.chain};
  return checked(wgpuDeviceCreateShaderModule(gpu.device(), &descriptor), "reading WGSL",
                 PP_ERROR_COMPILE);
}

WGPUBindGroupLayoutEntry layout_entry(uint32_t number, WGPUBufferBindingType type) {
  return {.binding = number, .visibility = WGPUShaderStage_Compute, .buffer = {.type = type}};
}

Owned<WGPUBindGroupLayout> create_layout(Gpu& gpu,
                                         const std::vector<WGPUBindGroupLayoutEntry>& entries) {
  const WGPUBindGroupLayoutDescriptor descriptor{.entryCount = entries.size(),
                                                 .entries = entries.data()};
  return checked(wgpuDeviceCreateBindGroupLayout(gpu.device(), &descriptor), "laying out bindings",
                 PP_ERROR_UNSUPPORTED);
}

}  // namespace

std::string compiler_identity(const std::string& target) {
  return "wgpu-native " + std::to_string(wgpuGetVersion()) + " for " + target;
}

std::string compile(const sdk::CompileRequest& request) {
  if (!request.options.empty()) {
    throw sdk::Error(PP_ERROR_COMPILE, "WGSL takes no options, such as " + request.options[0]);
  }
  // wgpu aborts on text that is not UTF-8, and only comments need more than ASCII.
  std::string text = request.source;
  std::ranges::replace_if(
      text, [](char letter) { return (letter & 0x80) != 0; }, '?');
  const std::vector<Adapter>& adapters = list_adapters();
  const auto adapter = std::ranges::find(adapters, request.target, &Adapter::target);
  if (adapter == adapters.end()) {
    throw sdk::Error(PP_ERROR_NOT_FOUND,
                     "WGSL is compiled by the device that runs it, and this "
                     "machine has no '" +
                         request.target + "'");
  }
  // wgpu recurses, and takes the process with it if the stack runs out.
  if (Source(text).is_too_deep()) {
    throw sdk::Error(PP_ERROR_COMPILE,
                     "WGSL cannot nest brackets, or chain operators or `else`, that deeply");
  }
  create_shader(*open_gpu(*adapter), text);
  return text;
}

Owned<WGPUBindGroupLayout> create_argument_layout(Gpu& gpu) {
  std::vector<WGPUBindGroupLayoutEntry> entries;
  for (const uint32_t number : {kScalars, kOrigins, kGrid}) {
    entries.push_back(layout_entry(number, WGPUBufferBindingType_Uniform));
  }
  if (!gpu.adapter().is_hardware()) {
    entries.push_back(layout_entry(kCutShort, WGPUBufferBindingType_Storage));
  }
  return create_layout(gpu, entries);
}

Function::Function(Gpu& gpu, const Source& source, std::string name)
    : gpu_(gpu), source_(source), name_(std::move(name)), usual_(build(false)) {}

const std::shared_ptr<const Pipeline>& Function::pipeline_for_aliases() {
  return for_aliases_ ? for_aliases_ : for_aliases_ = build(true);
}

std::shared_ptr<const Pipeline> Function::build(bool all_writable) const {
  auto pipeline = std::make_shared<Pipeline>();
  pipeline->entry = wrap_entry(source_, name_, {!gpu_.adapter().is_hardware(), all_writable});
  std::vector<WGPUBindGroupLayoutEntry> entries;
  for (const auto& [number, is_writable] : pipeline->entry.bindings) {
    entries.push_back(layout_entry(number, is_writable ? WGPUBufferBindingType_Storage
                                                       : WGPUBufferBindingType_ReadOnlyStorage));
  }
  pipeline->layout = create_layout(gpu_, entries);
  const Owned<WGPUBindGroupLayout> arguments = create_argument_layout(gpu_);
  const WGPUBindGroupLayout groups[] = {pipeline->layout.get(), arguments.get()};
  const WGPUPipelineLayoutDescriptor both{.bindGroupLayoutCount = 2, .bindGroupLayouts = groups};
  const auto layout = checked(wgpuDeviceCreatePipelineLayout(gpu_.device(), &both),
                              "laying out bindings", PP_ERROR_UNSUPPORTED);
  const Owned<WGPUShaderModule> shader =
      create_shader(gpu_, std::exchange(pipeline->entry.text, {}));
  const WGPUComputePipelineDescriptor descriptor{
      .layout = layout.get(),
      .compute = {.module = shader.get(), .entryPoint = view_of(kWrapperEntry)}};
  pipeline->handle = checked(wgpuDeviceCreateComputePipeline(gpu_.device(), &descriptor),
                             "building a pipeline", PP_ERROR_COMPILE);
  return pipeline;
}

}  // namespace pp::webgpu
