#include "kernels/swarm.h"
/* The generated header needs those types. */
#include "swarm.pp.h"

pp_status c_fly(pp_module* module, struct bird birds[2], double lift[2], int32_t results[2]) {
  const wind breeze = {0.5F, 7};
  pp_status status = swarm_set_strength(module, 4);
  status = status ? status : swarm_bind_lift(module, PP_INOUT(lift, 2));
  status = status ? status : fly(module, 2, PP_INOUT_STRUCTS(bird, birds, 2), breeze);
  status = status ? status : count_kind(module, 2, PP_IN_STRUCTS(bird, birds, 2), 7, &results[0]);
  return status ? status : swarm_get_flights(module, &results[1]);
}
