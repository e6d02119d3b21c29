#include "swarm.h"

double strength = 1;

double push(wind w, int kind) {
  return kind == w.kind ? strength * w.x : 0;
}
