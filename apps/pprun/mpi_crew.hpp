// pprun-mpi's ranks.
//
// Whatever they do together begins with a roll call. A rank that fails answers the next one with
// that, so the others stop there and none is left waiting.
#pragma once

#include <mpi.h>
#include <perfport/mpi.h>

#include "crew.hpp"

namespace pp::apps {

class MpiCrew final : public Crew {
 public:
  MpiCrew();
  MpiCrew(const MpiCrew&) = delete;
  ~MpiCrew() override;

  // Together. Throws what `body` threw on the first rank that failed, and returns on the others.
  void run(const std::function<void()>& body);

  int rank() const override { return rank_; }
  int count() const override { return count_; }
  int neighbours() const override { return neighbours_; }
  void join(pp_context* context, const std::string& device) override;
  uint64_t sum(uint64_t own) override;
  void call(pp_function* function, const pp_call_desc& call,
            std::span<const std::optional<Part>> parts, pp_scalar* result) override;
  ReadAt open(const std::string& path, InputFile file) override;
  void write(const pp_view& view, const Part& own, StagedFile* file) override;
  void collect(const pp_view& view, const Part& own) override;

 private:
  int call_roll(bool has_failed);  // gives the first rank that has, or the count
  void meet();
  void share_out_cores(MPI_Comm node);

  int rank_ = 0;
  int count_ = 1;
  int neighbours_ = 1;
  MPI_Request roll_ = MPI_REQUEST_NULL;
  int first_failed_ = 0;
  bool has_stopped_ = false;  // for another rank's failure
  std::unique_ptr<pp_mpi, Releaser<pp_mpi_release>> mpi_;
};

}  // namespace pp::apps
