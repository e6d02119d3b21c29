#include "mpi_crew.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <vector>

#include "common/blame.hpp"

namespace pp::apps {
namespace {

// Opened by one rank alone, so that its failure involves no other.
class MpiFile {
 public:
  MpiFile(const std::string& path, int mode)
      : action_(mode == MPI_MODE_RDONLY ? "cannot read the file" : "cannot write the file") {
    check(MPI_File_open(MPI_COMM_SELF, path.c_str(), mode, MPI_INFO_NULL, &file_));
  }
  MpiFile(const MpiFile&) = delete;
  ~MpiFile() {
    if (file_ != MPI_FILE_NULL) {
      MPI_File_close(&file_);
    }
  }

  void read(uint64_t offset, void* data, size_t size) const {
    transfer(MPI_File_read_at, offset, data, size);
  }
  void write(uint64_t offset, const void* data, size_t size) const {
    transfer(MPI_File_write_at, offset, data, size);
  }
  void close() { check(MPI_File_close(&file_)); }

 private:
  template <typename Function, typename Data>
  void transfer(Function function, uint64_t offset, Data* data, size_t size) const {
    MPI_Status status = {};
    int done = 0;
    check(function(file_, static_cast<MPI_Offset>(offset), data, static_cast<int>(size), MPI_BYTE,
                   &status));
    MPI_Get_count(&status, MPI_BYTE, &done);
    if (static_cast<size_t>(done) != size) {
      throw std::runtime_error(action_ + ": it ends early, or its disk is full");
    }
  }

  void check(int code) const {
    if (code != MPI_SUCCESS) {
      std::array<char, MPI_MAX_ERROR_STRING> text{};
      int length = 0;
      MPI_Error_string(code, text.data(), &length);
      throw std::runtime_error(action_ + ": " + text.data());
    }
  }

  std::string action_;
  MPI_File file_ = MPI_FILE_NULL;
};

// The threads of one core have the same.
int first_sibling(int processor) {
  int first = processor;
  std::ifstream("/sys/devices/system/cpu/cpu" + std::to_string(processor) +
                "/topology/thread_siblings_list") >>
      first;
  return first;
}

}  // namespace

MpiCrew::MpiCrew() {
  int threading = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &count_);
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &neighbours_);
  share_out_cores(node);
  MPI_Comm_free(&node);
}

MpiCrew::~MpiCrew() {
  mpi_.reset();
  MPI_Finalize();
}

// Ranks that the launcher has left on the same cores would each start a thread for every one.
void MpiCrew::share_out_cores(MPI_Comm node) {
  cpu_set_t own;
  CPU_ZERO(&own);
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> all(neighbours_);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, node);
  int place = 0;
  MPI_Comm_rank(node, &place);
  const auto is_same = [&](const cpu_set_t& other) { return CPU_EQUAL(&own, &other); };
  const auto sharers = std::ranges::count_if(all, is_same);
  const auto turn = std::count_if(all.begin(), all.begin() + place, is_same);

  std::vector<std::pair<int, int>> processors;
  for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
    if (CPU_ISSET(processor, &own)) {
      processors.emplace_back(first_sibling(processor), processor);
    }
  }
  if (std::ssize(processors) < sharers) {
    return;
  }
  std::ranges::sort(processors);
  CPU_ZERO(&own);
  for (auto i = std::ssize(processors) * turn / sharers;
       i < std::ssize(processors) * (turn + 1) / sharers; ++i) {
    CPU_SET(processors[i].second, &own);
  }
  sched_setaffinity(0, sizeof own, &own);
}

// An interrupt may have ended the others, and this rank must still remove its temporaries.
int MpiCrew::call_roll(bool has_failed) {
  first_failed_ = has_failed ? rank_ : count_;
  MPI_Iallreduce(MPI_IN_PLACE, &first_failed_, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &roll_);
  for (int is_done = 0; is_done == 0; MPI_Test(&roll_, &is_done, MPI_STATUS_IGNORE)) {
    DeferredInterrupts::check();
  }
  return first_failed_;
}

void MpiCrew::meet() {
  has_stopped_ = call_roll(false) != count_;
  if (has_stopped_) {
    throw std::runtime_error("another rank has failed");
  }
}

void MpiCrew::run(const std::function<void()>& body) {
  try {
    body();
    meet();
  } catch (...) {
    if (has_stopped_ || call_roll(true) != rank_) {
      return;
    }
    if (rank_ == 0) {
      throw;
    }
    blame("rank " + std::to_string(rank_), [] { throw; });
  }
}

void MpiCrew::join(pp_context* context, const std::string& device) {
  meet();
  mpi_ = create<decltype(mpi_)>(pp_mpi_create, context, MPI_Comm_c2f(MPI_COMM_WORLD));
  pp_device* found = nullptr;
  check(pp_mpi_find_device(mpi_.get(), device.c_str(), &found));
  meet();
}

uint64_t MpiCrew::sum(uint64_t own) {
  meet();
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  return own;
}

void MpiCrew::call(pp_function* function, const pp_call_desc& call,
                   std::span<const std::optional<Part>> parts, pp_scalar* result) {
  std::vector<pp_mpi_array> arrays;
  for (const std::optional<Part>& part : parts) {
    arrays.push_back(part ? pp_mpi_array{PP_MPI_PART, part->end - part->begin} : pp_mpi_array());
  }
  meet();
  check(pp_mpi_call(mpi_.get(), function, &call, arrays.data(), result));
}

ReadAt MpiCrew::open(const std::string& path, InputFile /*file*/) {
  return std::bind_front(&MpiFile::read, std::make_shared<MpiFile>(path, MPI_MODE_RDONLY));
}

void MpiCrew::write(const pp_view& view, const Part& own, StagedFile* file) {
  std::string path = file != nullptr ? file->temporary() : "";
  const uint64_t start = sum(file != nullptr ? std::filesystem::file_size(path) : 0);
  path.resize(sum(path.size()));
  MPI_Bcast(path.data(), static_cast<int>(path.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  if (own.begin < own.end) {
    MpiFile shared(path, MPI_MODE_WRONLY);
    for_each_piece(view, own, [&](const pp_view& piece) {
      DeferredInterrupts::check();
      shared.write(start + piece.offset - view.offset, Mapping(piece, PP_ACCESS_READ).data(),
                   piece.size);
    });
    shared.close();
  }
  meet();
}

void MpiCrew::collect(const pp_view& view, const Part& own) {
  // Mapped first, so that nothing can fail between two messages.
  const Part mapped = rank_ == 0 ? Part{0, view.size} : own;
  std::optional<Mapping> mapping;
  if (mapped.begin < mapped.end) {
    mapping.emplace(pp_view{view.buffer, view.offset + mapped.begin, mapped.end - mapped.begin},
                    PP_ACCESS_READ_WRITE);
  }
  std::vector<Part> parts(count_);
  meet();
  MPI_Allgather(&own, sizeof own, MPI_BYTE, parts.data(), sizeof own, MPI_BYTE, MPI_COMM_WORLD);
  for (int sender = 1; sender < count_; ++sender) {
    for_each_piece({}, rank_ == 0 || rank_ == sender ? parts[sender] : Part(),
                   [&](const pp_view& piece) {
                     std::byte* data = mapping->data() + (piece.offset - mapped.begin);
                     if (rank_ == 0) {
                       MPI_Recv(data, static_cast<int>(piece.size), MPI_BYTE, sender, 0,
                                MPI_COMM_WORLD, MPI_STATUS_IGNORE);
                     } else {
                       MPI_Send(data, static_cast<int>(piece.size), MPI_BYTE, 0, 0, MPI_COMM_WORLD);
                     }
                   });
  }
}

}  // namespace pp::apps
