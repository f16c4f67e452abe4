// What comes before the user's code in every program.

#define INLINE static inline __attribute__((always_inline))

// A body that can end without a value would give arbitrary results, and an unknown
// function would fail only at linking, far from the user's text.
#ifdef __clang__
#pragma clang diagnostic error "-Wreturn-type"
#pragma clang diagnostic error "-Wimplicit-function-declaration"
#endif
