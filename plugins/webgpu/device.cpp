#include "device.hpp"

#include "event.hpp"
#include "transfers.hpp"

namespace pp::webgpu {
namespace {

// Every queue feeds WebGPU's only one, so all work runs in the order of the calls.
class Queue : public sdk::Queue {
 public:
  Queue(Gpu& gpu, Dispatcher& dispatcher, Transfers& transfers)
      : gpu_(gpu), dispatcher_(dispatcher), transfers_(transfers) {}

  void finish() override {
    const auto lock = gpu_.lock();
    gpu_.wait(gpu_.latest());
  }

  void record(sdk::Event& event) override { static_cast<Event&>(event).record(); }
  void wait(sdk::Event&) override {}

  void copy(const pp_copy& copy) override {
    const auto lock = gpu_.lock();
    transfers_.copy(copy);
  }

  void fill(sdk::Memory& memory, uint64_t offset, uint64_t size, uint8_t byte) override {
    const auto lock = gpu_.lock();
    transfers_.fill(static_cast<Memory&>(memory), offset, size, byte);
  }

  void dispatch(const pp_dispatch& dispatch) override {
    const auto lock = gpu_.lock();
    dispatcher_.run(dispatch);
  }

  pp_status run_native(sdk::NativeBody body, void* user) override {
    const auto lock = gpu_.lock();
    const pp_status status = body(user, gpu_.queue());
    check(PP_ERROR_INVALID_ARGUMENT, "a native step");
    gpu_.submit([](WGPUCommandEncoder) {});
    return status;
  }

 private:
  Gpu& gpu_;
  Dispatcher& dispatcher_;
  Transfers& transfers_;
};

// WebGPU cannot submit commands twice, but recording many costs far less than submitting each.
class Graph : public sdk::Graph {
 public:
  Graph(Gpu& gpu, Dispatcher& dispatcher, std::span<const pp_dispatch> dispatches)
      : gpu_(gpu),
        dispatcher_(dispatcher),
        arguments_(dispatcher, dispatches.size()),
        commands_(dispatches.size()) {
    for (size_t i = 0; i < dispatches.size(); i++) {
      Graph::update(i, dispatches[i]);
    }
  }

  void update(size_t index, const pp_dispatch& dispatch) override {
    const auto lock = gpu_.lock();
    commands_[index] = dispatcher_.prepare(dispatch);
    if (commands_[index].pipeline->entry.reports_cut_loops) {
      throw sdk::Error(PP_ERROR_UNSUPPORTED, "a software adapter's loops are watched one by one");
    }
  }

  void launch(sdk::Queue&) override {
    const auto lock = gpu_.lock();
    for (size_t i = 0; i < commands_.size(); i++) {
      arguments_.set(i, commands_[i]);
    }
    arguments_.submit(commands_);
  }

 private:
  Gpu& gpu_;
  Dispatcher& dispatcher_;
  ArgumentBuffer arguments_;
  std::vector<Command> commands_;
};

class Device : public sdk::Device {
 public:
  explicit Device(std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)) {}

  std::unique_ptr<sdk::Memory> allocate(uint64_t size) override {
    const auto lock = gpu_->lock();
    return std::make_unique<Memory>(*gpu_, size);
  }

  std::unique_ptr<sdk::Queue> create_queue() override {
    return std::make_unique<Queue>(*gpu_, dispatcher_, transfers_);
  }

  std::unique_ptr<sdk::Event> create_event(bool timed) override {
    return std::make_unique<Event>(*gpu_, timed);
  }

  std::unique_ptr<sdk::Module> load(std::string_view binary) override {
    return std::make_unique<Module>(*gpu_, binary);
  }

  std::unique_ptr<sdk::Graph> create_graph(std::span<const pp_dispatch> dispatches) override {
    const auto lock = gpu_->lock();
    return std::make_unique<Graph>(*gpu_, dispatcher_, dispatches);
  }

 private:
  std::shared_ptr<Gpu> gpu_;
  Dispatcher dispatcher_{*gpu_};
  Transfers transfers_{*gpu_, dispatcher_};
};

}  // namespace

std::unique_ptr<sdk::Device> open_device(uint32_t index) {
  if (index >= list_adapters().size()) {
    throw sdk::Error(PP_ERROR_NOT_FOUND, "there is no adapter " + std::to_string(index));
  }
  const std::shared_ptr<Gpu> gpu = open_gpu(list_adapters()[index]);
  const auto lock = gpu->lock();
  return std::make_unique<Device>(gpu);
}

}  // namespace pp::webgpu
