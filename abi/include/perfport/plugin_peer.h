/* Copies between two devices of one plugin that pass the host by: the table that
 * pp_plugin.extension gives for PP_EXTENSION_PEER. plugin.h's rules hold.
 */
#ifndef PERFPORT_PLUGIN_PEER_H
#define PERFPORT_PLUGIN_PEER_H

#include <perfport/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PP_EXTENSION_PEER "peer"

typedef struct pp_plugin_peer {
  size_t struct_size;

  /* After it succeeds, the queues of `device` accept the memory of `peer` as the source of a copy
   * of one row, and wait for its events. The two may be one card, opened twice. After a failure the
   * core copies through the host. */
  pp_status (*connect)(pp_backend_device* device, pp_backend_device* peer);
} pp_plugin_peer;

#ifdef __cplusplus
}
#endif

#endif
