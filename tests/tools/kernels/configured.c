#include "offset.h"

int configured(void) {
  return SCALE * FLAG + OFFSET;
}
