// A kernel's file holds the code under test (KERNEL) and one call of it on fresh data (TRIAL).
// The file is compiled twice: plainly, to the module under test, which holds only the kernel; and
// with -DCALLER, to a support object that holds only the trial. So the module never sees its inputs.
//
// Every correct compiler must get the same answer, at every vector length. Floating-point inputs are
// therefore small integers, on which fused and reordered arithmetic is still exact.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef CALLER
#define KERNEL extern inline __attribute__((gnu_inline, noinline))  // Acts as a declaration.
#define TRIAL(n) void trial(int n)
#else
#define KERNEL __attribute__((noinline))
#define TRIAL(n) static inline void trial(int n)  // Unused, so left out.
#endif

// For kernels.

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(x, low, high) MIN(MAX(x, low), high)

// Returns x, and overwrites the vector and predicate registers that a callee may overwrite.
int32_t opaque(int32_t x);

// For trials.

// A pseudo-random number from low to high inclusive. The two ends come up often.
int64_t pick(int64_t low, int64_t high);

// An array of junk. After the trial, every array is hashed and the bytes around it are checked.
#define OUTPUT(type, count) ((type *)allocate((count) * sizeof(type)))

// An array of numbers from low to high. Narrow types go through int32_t, because Arm's libgcc cannot
// convert a 64-bit integer to half precision.
#define ARRAY(type, count, low, high)                                                                  \
  ({                                                                                                   \
    int count_ = (count);                                                                              \
    type *array_ = OUTPUT(type, count_);                                                               \
    for (int i_ = 0; i_ < count_; i_++)                                                                \
      array_[i_] = __builtin_choose_expr(sizeof(type) < 8, (int32_t)pick(low, high), pick(low, high)); \
    array_;                                                                                            \
  })

// The numbers 0 to count - 1 in a pseudo-random order.
int32_t *permutation(int count);

#define CALL(call) call

// Runs a kernel that returns a value, which is printed.
#define CALL_FOR_VALUE(call)        \
  do {                              \
    __typeof__(call) value_;        \
    CALL(value_ = call);            \
    record(&value_, sizeof value_); \
  } while (0)

// What the macros use.

void *allocate(size_t bytes);
void record(const void *value, size_t bytes);
