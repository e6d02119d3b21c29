/* The order and equality of keys, from their bits, so that no device's arithmetic can differ.
 *
 *   Key                         the unsigned integer of their size
 *   KEY_IS_SIGNED, KEY_IS_FLOAT
 */
#define SIGN ((Key)1 << (8 * sizeof(Key) - 1))
#define INFINITE (sizeof(Key) == 4 ? (Key)0x7f800000 : (Key)0x7ff0000000000000)

/* An unsigned number that orders as the key does. Zeros tie, and so do NaNs. */
static Key rank_of(Key key) {
  if (!KEY_IS_FLOAT) {
    return KEY_IS_SIGNED ? key ^ SIGN : key;
  }
  const Key magnitude = key & ~SIGN;
  const Key number = key & SIGN ? SIGN - magnitude : SIGN + magnitude;
  return magnitude > INFINITE ? ~(Key)0 : number;
}

static int differ(Key left, Key right) {
  if (!KEY_IS_FLOAT) {
    return left != right;
  }
  return ((left != right) & (((left | right) & ~SIGN) != 0)) | ((left & ~SIGN) > INFINITE);
}
