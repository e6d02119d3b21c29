#include "offset.h"

int same(int value);

int linked(int x) { return SCALE * same(x) + OFFSET; }
