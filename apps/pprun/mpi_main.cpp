// pprun-mpi: pprun across MPI ranks. The first prints the results, and the first that fails says
// why and sets the job's status.
#include <fcntl.h>
#include <unistd.h>

#include "common/tool.hpp"
#include "mpi_crew.hpp"
#include "run.hpp"

int main(int argc, char** argv) {
  pp::apps::MpiCrew crew;
  if (crew.rank() != 0) {
    ::dup2(::open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  }
  return pp::apps::run_tool("pprun-mpi", [&] {
    crew.run([&] { pp::apps::run_command("pprun-mpi", argc, argv, crew); });
    return pp::apps::kExitDone;
  });
}
