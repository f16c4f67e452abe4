// The order of numbers. item_t is an unsigned integer that has the bits of one. If
// that is a float, INFINITY_BITS are those of +Inf, and otherwise 0.

#define SIGN ((item_t)1 << (8 * ITEM_SIZE - 1))

INLINE bool is_nan(item_t key) { return INFINITY_BITS != 0 && (key & (SIGN - 1)) > INFINITY_BITS; }

// key_rank returns a number that is in the order of the keys. All NaNs are equal and
// first, and the two zeros are equal. The host has the sign bit flipped for signed
// integers, and every bit for descending order.
INLINE item_t key_rank(item_t key, item_t flip) {
#if INFINITY_BITS
    const item_t size = key & (SIGN - 1);
    key = is_nan(key) ? 0 : key & SIGN ? SIGN - size : SIGN + size;
#endif
    return key ^ flip;
}
