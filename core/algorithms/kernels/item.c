/* What scans and reductions carry, and how two of those join. Operands always keep their order,
 * unless COMMUTES.
 *
 *   T, Count                 the types of a value and of a count or an index
 *   OPERATOR                 SUM, MIN and so on; 0 if there are no values
 *   HAS_COUNT                of the heads of segments, or of what is kept
 *   FINDS_INDEX              the count is the index of the extreme value instead
 */
#define COMMUTES (OPERATOR != FUNCTION && (!OPERATOR || !HAS_COUNT || FINDS_INDEX))

T user_function(T left, T right);

typedef struct {
  T value;
  Count count;
} Item;

static int beats(T challenger, T holder) {
  return OPERATOR == MIN ? challenger < holder : challenger > holder;
}

static T combine(T left, T right) {
  if (OPERATOR == SUM) {
    return left + right;
  } else if (OPERATOR == PRODUCT) {
    return left * right;
  } else if (OPERATOR == MIN || OPERATOR == MAX) {
    return beats(right, left) | (right != right) ? right : left;
  } else if (OPERATOR == FUNCTION) {
    return user_function(left, right);
  }
#if IS_FLOAT
  return left;
#else
  return OPERATOR == AND ? left & right : OPERATOR == OR ? left | right : left ^ right;
#endif
}

static Item join(Item left, Item right) {
  Item both = {0, 0};
  if (FINDS_INDEX) {
    const int is_earlier = right.count < left.count;
    const int is_better = beats(right.value, left.value) | (right.value == left.value & is_earlier);
    const int is_first_nan = left.value == left.value | is_earlier;
    const int wins = right.value != right.value ? is_first_nan : is_better;
    both.value = wins ? right.value : left.value;
    both.count = wins ? right.count : left.count;
    return both;
  }
  if (HAS_COUNT && right.count != 0) {
    both.value = right.value;
  } else if (OPERATOR) {
    both.value = combine(left.value, right.value);
  }
  if (HAS_COUNT) {
    both.count = left.count + right.count;
  }
  return both;
}

/* The same as `join`, for less, if `right` is known to come later. */
static Item join_later(Item left, Item right) {
  if (!FINDS_INDEX) {
    return join(left, right);
  }
  const int holds = OPERATOR == MIN ? left.value <= right.value : left.value >= right.value;
  const int stays = holds | (left.value != left.value);
  const Item winner = {stays ? left.value : right.value, stays ? left.count : right.count};
  return winner;
}
