// What comes before the user's code in every program.

#define INLINE static inline __attribute__((always_inline))

// A body that can end without a value would give arbitrary results.
#ifdef __clang__
#pragma clang diagnostic error "-Wreturn-type"
#endif
