/* Does nothing, unless it is given a mark to leave as proof that it ran. */
#include <stdint.h>

void empty(void* const* bindings, const void* scalars, int64_t first_group, int64_t end_group) {
  const int mark = *(const int*)scalars;
  if (mark != 0) {
    *(int*)bindings[2] = mark;
  }
}
