#pragma once

#include <deque>

#include "support/environment.hpp"

namespace pp::test {

// While this lives, Open MPI runs any number of ranks on this machine, and uses no network.
class Loopback {
 public:
  Loopback() {
    for (const auto& [name, value] : {std::pair{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                                      {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                                      {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                                      {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                                      {"OMPI_MCA_plm", "isolated"},
                                      {"OMPI_MCA_ess_singleton_isolated", "1"},
                                      {"OMPI_MCA_oob_tcp_if_include", "lo"},
                                      {"OMPI_MCA_pml", "ob1"},
                                      {"OMPI_MCA_btl", "self,vader"},
                                      {"OMPI_MCA_odls_base_sigkill_timeout", "0"}}) {
      settings_.emplace_back(name, value);
    }
  }

 private:
  std::deque<ScopedEnv> settings_;
};

}  // namespace pp::test
