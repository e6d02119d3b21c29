// Uses mpi.h on three of four ranks, and holds the results against serial gcc. The argument is the
// path of kernels/loops.c.
#include <mpi.h>
#include <perfport/mpi.h>
#include <perfport/split.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <span>
#include <string>
#include <vector>

extern "C" void heat(int n, int m, int steps, float* a, float* b);

namespace {

constexpr int kRows = 45;
constexpr int kColumns = 50;
constexpr int kSteps = 10;
constexpr std::array<size_t, 4> kFirstCells = {0, size_t{44} * kColumns, size_t{44} * kColumns,
                                               size_t{kRows} * kColumns};

void expect(bool condition, const char* what) {
  if (!condition) {
    std::fprintf(stderr, "not so: %s; the last error was: %s\n", what, pp_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

pp_value number(int value) {
  return {PP_VALUE_SCALAR, PP_TYPE_I32, {.scalar = {.i = value}}};
}

pp_value array(std::span<float> values) {
  return {PP_VALUE_HOST, PP_TYPE_F32, {.host = {values.data(), values.size_bytes()}}};
}

std::vector<float> make_grid(int seed) {
  std::vector<float> grid(kFirstCells.back());
  std::ranges::generate(grid, [&] { return static_cast<float>(seed = (seed * 31 + 11) % 1009); });
  return grid;
}

class Application {
 public:
  Application(MPI_Comm communicator, const char* path) {
    MPI_Comm_rank(communicator, &rank_);
    const pp_module_desc source{.struct_size = sizeof source, .path = path, .fp = PP_FP_EXACT};
    expect(pp_context_create(nullptr, &context_) == PP_OK &&
               pp_module_load(context_, &source, &module_) == PP_OK &&
               pp_module_find_function(module_, "heat", &heat_) == PP_OK &&
               pp_mpi_create(context_, MPI_Comm_c2f(communicator), &mpi_) == PP_OK,
           "it starts");
    heat(kRows, kColumns, kSteps, expected_.data(), make_grid(2).data());
  }
  Application(const Application&) = delete;
  ~Application() {
    pp_mpi_release(mpi_);
    pp_module_release(module_);
    pp_context_release(context_);
  }

  // One slab has nearly all, and one nothing. The other array is whole on every rank.
  void pass_slabs() {
    std::vector<float> a = make_grid(1);
    std::vector<float> b = make_grid(2);
    expect(call(array(own(a)), {PP_MPI_SLAB}, array(b), kSteps) == PP_OK, "slabs are taken");
    expect(std::ranges::equal(own(a), own(expected_)), "the slab has gcc's values");

    std::vector<float> start = make_grid(1);
    std::vector<float> whole = make_grid(2);
    heat(kRows, kColumns, kSteps, start.data(), whole.data());
    expect(b == whole, "every rank has all of a whole array");
  }

  void keep_parts_between_calls() {
    std::vector<float> a = make_grid(1);
    std::vector<float> b = make_grid(2);
    pp_buffer* buffer = nullptr;
    pp_buffer_create_sparse(context_, std::span(a).size_bytes(), &buffer);
    const pp_view part = {buffer, kFirstCells.at(rank_) * sizeof(float), own(a).size_bytes()};
    const pp_value value = {
        PP_VALUE_BUFFER, PP_TYPE_F32, {.buffer = {buffer, 0, pp_buffer_size(buffer)}}};
    expect(part.size == 0 || pp_buffer_write(part, own(a).data()) == PP_OK, "the part is written");
    for (const int steps : {4, kSteps - 4}) {
      expect(call(value, {PP_MPI_PART, part.size}, array(b), steps) == PP_OK, "parts are taken");
    }
    expect(part.size == 0 || pp_buffer_read(part, own(a).data()) == PP_OK, "the part is read");
    expect(std::ranges::equal(own(a), own(expected_)), "the part has gcc's values");
    pp_buffer_release(buffer);
  }

  void fail_on_one_rank() {
    std::vector<float> a = make_grid(1);
    std::vector<float> b = make_grid(2);
    pp_value slab = array(own(a));
    slab.type = rank_ == 2 ? PP_TYPE_F64 : slab.type;
    expect(call(slab, {PP_MPI_SLAB}, array(b), kSteps) == PP_ERROR_INVALID_ARGUMENT,
           "all ranks fail");
    expect(std::string(pp_last_error()).ends_with("(on rank 2)"), "all have that rank's message");
    expect(a == make_grid(1), "the slabs are as they were");
    expect(call(array(own(a)), {PP_MPI_SLAB}, array(a), kSteps) == PP_ERROR_INVALID_ARGUMENT,
           "a slab that overlaps an array is refused");
  }

 private:
  std::span<float> own(std::vector<float>& grid) const {
    return std::span(grid).subspan(kFirstCells.at(rank_),
                                   kFirstCells.at(rank_ + 1) - kFirstCells.at(rank_));
  }

  pp_status call(const pp_value& a, const pp_mpi_array& layout, const pp_value& b,
                 int steps) const {
    const std::array arguments = {number(kRows), number(kColumns), number(steps), a, b};
    const std::array<pp_mpi_array, 5> arrays = {{{}, {}, {}, layout, {}}};
    const pp_call_desc desc{.struct_size = sizeof desc,
                            .arguments = arguments.data(),
                            .argument_count = arguments.size()};
    return pp_mpi_call(mpi_, heat_, &desc, arrays.data(), nullptr);
  }

  int rank_ = 0;
  pp_context* context_ = nullptr;
  pp_module* module_ = nullptr;
  pp_function* heat_ = nullptr;
  pp_mpi* mpi_ = nullptr;
  std::vector<float> expected_ = make_grid(1);
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm three = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank == 1 ? MPI_UNDEFINED : 0, -rank, &three);
  if (three != MPI_COMM_NULL) {
    Application application(three, argv[1]);
    application.fail_on_one_rank();
    application.pass_slabs();
    application.keep_parts_between_calls();
  }
  MPI_Finalize();
}
