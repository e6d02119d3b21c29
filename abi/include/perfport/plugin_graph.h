/* The table that pp_plugin.extension gives for PP_EXTENSION_GRAPH: many dispatches for the price of
 * one call. plugin.h's rules hold, and every function is required. Without it, the core repeats the
 * dispatches one by one.
 */
#ifndef PERFPORT_PLUGIN_GRAPH_H
#define PERFPORT_PLUGIN_GRAPH_H

#include <perfport/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PP_EXTENSION_GRAPH "graph"

typedef struct pp_backend_graph pp_backend_graph;

typedef struct pp_plugin_graph {
  size_t struct_size;

  /* Records at least one dispatch, to run one after another. The graph keeps no memory or module
   * alive: it may outlive them, and is then only destroyed, or updated until it names none. */
  pp_status (*graph_create)(pp_backend_device* device, const pp_dispatch* const* dispatches,
                            size_t count, pp_backend_graph** graph);
  /* Replaces a dispatch with another of the same function. Launches already enqueued are not
   * affected. After a failure the graph can only be destroyed. */
  pp_status (*graph_update)(pp_backend_graph* graph, size_t index, const pp_dispatch* dispatch);
  /* Counts as enqueuing. The core never uses one graph from two threads at once. */
  pp_status (*graph_launch)(pp_backend_queue* queue, pp_backend_graph* graph);
  void (*graph_destroy)(pp_backend_graph* graph);
} pp_plugin_graph;

#ifdef __cplusplus
}
#endif

#endif
