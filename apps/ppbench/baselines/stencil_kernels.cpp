#include "baselines/stencil_kernels.hpp"

#include <initializer_list>
#include <utility>

namespace pp::bench {
namespace {

constexpr int kVectorBytes = 16;
constexpr int kWarp = 32;

// The members are the macros that the kernels' files explain.
struct OneStep3d {
  int rows, planes, shuffles, blocks;
};
struct Fused3d {
  int steps, lanes, teams, rows, slots, unroll;
};
struct Fused2d {
  int steps, vectors, ahead;
};

std::vector<OneStep3d> one_step_3d_choices(int points) {
  if (points == 7) {
    return {{1, 2, 1, 4}, {1, 2, 0, 4}, {1, 4, 1, 4}, {2, 2, 0, 4}, {2, 4, 0, 3}};
  }
  if (points == 27) {
    return {{2, 4, 0, 4}, {2, 4, 0, 3}, {2, 4, 0, 2}, {2, 2, 0, 4}, {2, 8, 0, 3}, {4, 4, 0, 2}};
  }
  return {{2, 4, 0, 3}, {2, 4, 0, 4}, {2, 4, 0, 2}, {1, 4, 0, 4}, {2, 8, 0, 3}, {2, 4, 1, 3}};
}

// Those with fewer rows a thread or less unrolling are for f64, which needs more registers.
std::vector<Fused3d> fused_3d_choices(int points) {
  if (points == 7) {
    return {{4, 32, 8, 6, 4, 2},  {4, 32, 8, 6, 3, 2},  {4, 32, 8, 5, 4, 2}, {4, 16, 16, 6, 3, 2},
            {4, 32, 12, 3, 4, 2}, {4, 16, 24, 3, 3, 2}, {5, 32, 8, 4, 4, 2}};
  }
  if (points == 13) {
    return {{2, 32, 8, 5, 3, 2},  {2, 32, 8, 5, 4, 2},  {2, 32, 8, 4, 4, 2}, {2, 16, 16, 5, 3, 2},
            {2, 32, 12, 3, 3, 2}, {2, 16, 24, 3, 3, 2}, {2, 32, 16, 2, 4, 2}};
  }
  return {{3, 16, 24, 3, 3, 2}, {3, 16, 24, 3, 3, 1}, {3, 32, 12, 3, 3, 2}, {3, 16, 16, 4, 3, 2},
          {3, 32, 8, 4, 3, 2},  {3, 32, 8, 5, 3, 1},  {2, 32, 8, 6, 3, 2},  {2, 32, 12, 4, 3, 2}};
}

constexpr Fused2d kFused2dChoices[] = {{8, 1, 4}, {8, 1, 2}, {6, 1, 4},
                                       {8, 2, 2}, {6, 2, 2}, {10, 1, 2}};

// Whether a kernel's stores should stream cannot be foreseen, so each choice is built both ways.
constexpr int kStreams[] = {0, 1};

int divide_up(int count, int by) {
  return (count + by - 1) / by;
}

int vector_of(const StencilGrid& grid) {
  return kVectorBytes / grid.element_size;
}

// Overlapped tiles need no halo at the grid's ends.
int count_tiles(int edge, int tile, int halo) {
  return divide_up(edge - 2 * halo, tile - 2 * halo);
}

int halo_width(const StencilGrid& grid, int halo) {
  return divide_up(halo, vector_of(grid)) * vector_of(grid);
}

StencilKernel make_kernel(const std::string& file, const StencilGrid& grid,
                          std::initializer_list<std::pair<const char*, int>> choices) {
  StencilKernel kernel{
      .path = "baselines/stencils/" + file,
      .problem = {grid.element_size == 4 ? "REAL=float" : "REAL=double",
                  "POINTS=" + std::to_string(grid.points), "EDGE=" + std::to_string(grid.edge)}};
  for (const auto& [macro, value] : choices) {
    kernel.choices.push_back(macro + ("=" + std::to_string(value)));
  }
  return kernel;
}

// The blocks must cover the grid exactly.
void add_block_shapes(StencilKernel& kernel, const StencilGrid& grid, int rows, int layers) {
  constexpr std::pair<int, int> kShapes[] = {{32, 8},  {32, 4},  {64, 4}, {64, 2},
                                             {128, 2}, {128, 1}, {256, 1}};
  const int across = grid.edge / vector_of(grid);
  const int down = grid.edge / rows;
  for (const auto& [x, y] : kShapes) {
    if (across % x == 0 && down % y == 0) {
      kernel.launches.push_back(
          {.shape = {{across / x, down / y, layers}, {x, y, 1}},
           .name = "blocks of " + std::to_string(x) + "x" + std::to_string(y)});
    }
  }
}

StencilKernel one_step_2d(const StencilGrid& grid, int rows, int streams) {
  StencilKernel kernel =
      make_kernel("one_step_2d.cu", grid, {{"ROWS", rows}, {"STREAMS", streams}});
  add_block_shapes(kernel, grid, rows, 1);
  return kernel;
}

StencilKernel one_step_3d(const StencilGrid& grid, const OneStep3d& choice, int streams) {
  StencilKernel kernel = make_kernel("one_step_3d.cu", grid,
                                     {{"ROWS", choice.rows},
                                      {"PLANES", choice.planes},
                                      {"SHUFFLES", choice.shuffles},
                                      {"BLOCKS", choice.blocks},
                                      {"STREAMS", streams}});
  add_block_shapes(kernel, grid, choice.rows, grid.edge / choice.planes);
  return kernel;
}

StencilKernel fused_2d(const StencilGrid& grid, const Fused2d& choice, int streams) {
  constexpr int kWarpsInBlock = 4;
  StencilKernel kernel = make_kernel("fused_2d.cu", grid,
                                     {{"STEPS", choice.steps},
                                      {"VECTORS", choice.vectors},
                                      {"AHEAD", choice.ahead},
                                      {"STREAMS", streams}});
  kernel.steps = choice.steps;
  const int strips = count_tiles(grid.edge, kWarp * choice.vectors * vector_of(grid),
                                 halo_width(grid, choice.steps));
  for (const int chunk : {24, 32, 48, 64, 80, 96, 128, 192, 288}) {
    const int blocks = divide_up(strips * divide_up(grid.edge, chunk), kWarpsInBlock);
    kernel.launches.push_back({{{blocks, 1, 1}, {kWarpsInBlock * kWarp, 1, 1}},
                               chunk,
                               "chunks of " + std::to_string(chunk)});
  }
  return kernel;
}

StencilKernel fused_3d(const StencilGrid& grid, const Fused3d& choice, int streams) {
  StencilKernel kernel = make_kernel("fused_3d.cu", grid,
                                     {{"STEPS", choice.steps},
                                      {"LANES", choice.lanes},
                                      {"TEAMS", choice.teams},
                                      {"ROWS", choice.rows},
                                      {"SLOTS", choice.slots},
                                      {"UNROLL", choice.unroll},
                                      {"STREAMS", streams}});
  kernel.steps = choice.steps;
  const int radius = grid.points == 13 ? 2 : 1;
  const int halo = choice.steps * radius;
  const int across = count_tiles(grid.edge, choice.lanes * vector_of(grid), halo_width(grid, halo));
  const int down = count_tiles(grid.edge, choice.teams * choice.rows, halo);
  const int ring_rows = choice.slots * choice.teams * choice.rows;
  const int border_rows = 2 * (choice.steps - 1) * choice.teams * 2 * radius;
  const int shared_bytes = (ring_rows + border_rows) * choice.lanes * kVectorBytes;
  // The best count is one that fills the last wave of blocks.
  for (int chunks = 2; chunks <= 13; ++chunks) {
    const int chunk = divide_up(grid.edge, chunks);
    const LaunchShape shape{
        {across, down, divide_up(grid.edge, chunk)}, {choice.lanes, choice.teams, 1}, shared_bytes};
    kernel.launches.push_back({shape, chunk, "chunks of " + std::to_string(chunk)});
  }
  return kernel;
}

template <typename Choices, typename Make>
std::vector<StencilKernel> each_of(const StencilGrid& grid, const Choices& choices, Make make) {
  std::vector<StencilKernel> kernels;
  for (const auto& choice : choices) {
    for (const int streams : kStreams) {
      kernels.push_back(make(grid, choice, streams));
    }
  }
  return kernels;
}

}  // namespace

std::string StencilKernel::name() const {
  std::string text = std::filesystem::path(path).filename();
  for (const std::string& choice : choices) {
    text += " " + choice;
  }
  return text;
}

std::string StencilKernel::compile(const std::string& architecture) const {
  std::vector<std::string> definitions = problem;
  definitions.insert(definitions.end(), choices.begin(), choices.end());
  return compile_cubin(embedded_source(path), architecture, definitions,
                       embedded_source("baselines/stencils/common.cuh"));
}

std::vector<StencilKernel> one_step_kernels(const StencilGrid& grid) {
  return grid.points == 5 ? each_of(grid, std::array{2, 1, 4, 8}, one_step_2d)
                          : each_of(grid, one_step_3d_choices(grid.points), one_step_3d);
}

std::vector<StencilKernel> fused_kernels(const StencilGrid& grid) {
  return grid.points == 5 ? each_of(grid, kFused2dChoices, fused_2d)
                          : each_of(grid, fused_3d_choices(grid.points), fused_3d);
}

StencilKernel copy_kernel(std::size_t size) {
  StencilKernel kernel{.path = "baselines/stencils/copy.cu"};
  const auto vectors = static_cast<int>(size / kCopyUnit);
  for (const int threads : {128, 256, 512, 1024}) {
    kernel.launches.push_back({{{divide_up(vectors, threads), 1, 1}, {threads, 1, 1}},
                               vectors,
                               "blocks of " + std::to_string(threads)});
  }
  return kernel;
}

}  // namespace pp::bench
