/* A scan of one item from each lane, through shared memory alone: the lanes form rows, one lane
 * runs along each row, and then one runs down the rows' totals. Every lane must call it.
 *
 *   LANES    a multiple of ROW
 */
#define ROW 16
#define ROWS (LANES / ROW)
#define PITCH (ROW + 1) /* so that rows start in different banks */
#define ROW_STARTS (ROWS * PITCH)
#define ALL_LANES (ROW_STARTS + ROWS)

static T lane_values[ALL_LANES + 1];
static Count lane_counts[ALL_LANES + 1];

static void share(int place, Item item) {
  if (OPERATOR) {
    lane_values[place] = item.value;
  }
  if (HAS_COUNT) {
    lane_counts[place] = item.count;
  }
}

static Item shared(int place) {
  const Item item = {OPERATOR ? lane_values[place] : 0, HAS_COUNT ? lane_counts[place] : 0};
  return item;
}

/* Gives `start`, if there is one, joined with the items of the lanes before this. For lane 0 with
 * no start, that is unspecified. Afterwards shared(ALL_LANES) has them all. */
static Item scan_lanes(Item own, Item start, int has_start) {
  const int row = lane / ROW;
  const int column = lane % ROW;
  share(row * PITCH + column, own);
  barrier();
  if (lane < ROWS) {
    Item running = shared(lane * PITCH);
    for (int k = 1; k < ROW; k++) {
      running = join(running, shared(lane * PITCH + k));
      share(lane * PITCH + k, running);
    }
  }
  barrier();
  if (lane == 0) {
    Item running = shared(ROW - 1);
    share(ROW_STARTS, running);
    if (has_start) {
      share(ROW_STARTS, start);
      running = join(start, running);
    }
    for (int k = 1; k < ROWS; k++) {
      share(ROW_STARTS + k, running);
      running = join(running, shared(k * PITCH + ROW - 1));
    }
    share(ALL_LANES, running);
  }
  barrier();
  Item before = shared(ROW_STARTS + row);
  if (column > 0) {
    const Item in_row = shared(row * PITCH + column - 1);
    if (row > 0 || has_start) {
      before = join(before, in_row);
    } else {
      before = in_row;
    }
  }
  return before;
}
