// Takes a scenario's steps both through the C API and in a model with one memory, and compares.
//
// Until a fault has struck, a call may fail only where the model says that it must, or for lack of
// room. After one, any call may fail, and what it would have written keeps its old data in the
// model. So the core may report a loss, but may never give bytes that differ from the model's.
#pragma once

#include <perfport/interop.h>

#include <array>
#include <deque>
#include <optional>
#include <span>
#include <sstream>
#include <string>

#include "kernels.hpp"
#include "runtime/mock/control.hpp"
#include "scenario.hpp"

namespace pp::test {

// What a run did. It lies in memory that outlives the run's process.
struct Transcript {
  std::array<char, 1 << 16> text;
  size_t size;
  uint64_t launches;
  uint64_t comparisons;
  uint64_t comparisons_after_faults;
  uint64_t losses;

  // Appends a line.
  template <typename... Parts>
  void note(const Parts&... parts) {
    std::ostringstream line;
    (line << ... << parts) << '\n';
    size += line.str().copy(text.data() + size, text.size() - size);
  }
};

constexpr std::array kPlugins{"cpu", "cpu2", "gpu", "alt", "far", "duo"};

class World {
 public:
  // `folder` has plugins/, with a copy of the mock for each of kPlugins, under `mock`'s control.
  World(const Scenario& scenario, const std::string& folder, MockControl& mock,
        Transcript& transcript);

  // Throws at the first difference.
  void run();

 private:
  using Bytes = std::vector<uint8_t>;
  using Cells = std::vector<int16_t>;
  // Shared memory may hold a partial result after a failure.
  static constexpr int16_t kUnknown = -1;
  static constexpr uint8_t kPoison = 0xdb;

  enum class Kind : uint8_t { kOwned, kMailbox, kBorrowed, kImported };

  struct Buffer;
  struct View {
    Buffer* buffer = nullptr;
    uint64_t begin = 0;
    uint64_t size = 0;

    std::span<int16_t> cells() const { return std::span(buffer->cells).subspan(begin, size); }
    bool overlaps(const View& other) const {
      return buffer == other.buffer &&
             std::max(begin, other.begin) < std::min(begin + size, other.begin + other.size);
    }
    friend std::ostream& operator<<(std::ostream& out, const View& view) {
      return out << (view.buffer != nullptr ? view.buffer->name : "none") << '[' << view.begin
                 << ", " << view.begin + view.size << ')';
    }
  };
  struct Buffer {
    std::string name;
    uint64_t generation = 0;
    Kind kind = Kind::kOwned;
    pp_buffer* handle = nullptr;
    Cells cells;
    Bytes lent;                 // with a margin on each side
    uint8_t* memory = nullptr;  // if it is lent or exported
    pp_device* home = nullptr;
    int exports = 0;

    View whole() { return {this, 0, cells.size()}; }
  };
  struct Mapping {
    View view;
    pp_access access;
    uint8_t* data;
  };
  // A copy that the application has enqueued on its own.
  struct OwnCopy {
    MockDriver* driver;
    void* stream;
    Bytes bytes;
    Cells expected;  // if it reads
  };
  struct Launch {
    const ModelKernel* kernel;
    View out;  // the parts that it touches
    View in;
    std::array<pp_view, 2> arguments;
    std::array<pp_touch, 2> touches;
    MockScalars scalars;
    pp_launch_desc desc;
  };

  // world.cpp
  void take_step();
  void inject_fault();
  void change_setting();
  void end();
  bool has_struck();
  bool succeeds(pp_status status);
  static void expect(bool condition, const std::string& what);
  void compare(const uint8_t* bytes, std::span<const int16_t> cells);
  void scribble(std::span<int16_t> cells, uint8_t* bytes);
  pp_view api_view(const View& view) const;
  pp_device* pick_device();
  static std::string id_of(pp_device* device);

  // host_steps.cpp
  Buffer& pick_buffer();
  View pick_view(Buffer& buffer, uint64_t most = UINT64_MAX);
  bool meets_mapping(const View& view, pp_access access) const;
  void create(Buffer& buffer);
  void release(Buffer& buffer);
  void read(const View& view);
  void write(const View& view);
  void map(const View& view);
  void unmap(size_t index);
  static void doubt_if_shared(const View& view);

  // launch_steps.cpp
  void draw_launch(Launch& launch, pp_device* device);
  void describe(Launch& launch, pp_device* device);
  void apply(const Launch& launch, uint64_t k);
  bool is_refused(const Launch& launch) const;
  bool may_not_fit(const Launch& launch) const;
  void judge_failure(const Launch& launch, pp_status status);
  void run_launch(Launch& made, int times);
  void launch();
  void launch_tiles();
  void loop();

  // sharing_steps.cpp
  void lend(Buffer& buffer, Random& random);
  void take_back(Buffer& buffer);
  void start_export(Buffer& buffer);
  void end_export(Buffer& buffer);
  void use_shared();
  void finish_own_copies();

  const Scenario& scenario_;
  const uint64_t cell_ = scenario_.cell;
  MockControl& mock_;
  Transcript& transcript_;
  Random random_;
  uint64_t limit_ = 0;
  bool struck_ = false;
  bool injected_internal_ = false;
  apps::Context context_;
  apps::Program program_;
  std::vector<ModelKernel> kernels_;
  std::vector<pp_device*> devices_;
  pp_device* last_device_ = nullptr;
  std::array<Buffer, 6> buffers_;
  std::vector<Mapping> mappings_;
  std::deque<OwnCopy> own_copies_;
  std::vector<Bytes> returned_;  // memory that was lent, and that nothing may touch any more
};

}  // namespace pp::test
