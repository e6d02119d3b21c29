// Turns the ranks' slabs and parts into whole arrays and their cuts, as a call takes them.
#pragma once

#include "wire.hpp"

namespace pp::mpi {

class Layouts {
 public:
  Layouts(pp_context* context, Wire& wire, const pp_function* function, const pp_call_desc& call,
          const pp_mpi_array* arrays);

  void apply(pp_call_desc& call, pp_ranks& ranks) const;

  // Puts the results in the slabs.
  void copy_out() const;

 private:
  // What one rank says of one argument.
  struct Claim {
    int64_t layout = PP_MPI_WHOLE;
    uint64_t bytes = 0;
    int64_t planes = 0;
  };

  struct Array {
    pp_parameter parameter = PP_INIT(pp_parameter);
    std::vector<uint64_t> cuts;
    std::vector<int64_t> extents;
    Buffer copy;  // of the slabs
    pp_view own{};
  };

  Claim make_claim(size_t index, const pp_mpi_array& array) const;
  void require_separate(size_t index) const;
  void copy_in(pp_context* context, size_t index, int rank, int64_t planes);

  std::span<const pp_value> given_;
  std::vector<pp_value> values_;
  std::vector<pp_shape> shapes_;
  std::vector<Array> arrays_;
  std::vector<const uint64_t*> cuts_;
};

}  // namespace pp::mpi
