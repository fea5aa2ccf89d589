// Exceptions pass through frames with early exits, several epilogues and scalable slots, and find the right handler.
// TARGETS: a64 sve
// CFLAGS: -std=c++14 -mbranch-protection=pac-ret+b-key -w
#include <exception>

#include "check.h"
#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>
#endif

#define NOINLINE __attribute__((noinline))

static int destroyed;
struct Guard {
  int weight;
  ~Guard() { destroyed += weight; }
};
namespace {
struct Local {};
}  // namespace

NOINLINE static long raise_if(long kind) {
  if (kind == 1) throw 1;
  if (kind == 2) throw 2.0;
  if (kind == 3) throw Local();
  return kind;
}

NOINLINE static long exits(long kind, long a, long b) {
  if (a == 0) return b;
  long first = raise_if(0) + a;
  if (b == 0) return raise_if(kind);
  if (__builtin_expect(b == 1, 0)) return raise_if(kind) * first + b;
  Guard guard{1};
#ifdef __ARM_FEATURE_SVE
  svint64_t lanes = svindex_s64(a, b);
  __asm__ volatile("" : : "r"(&lanes) : "memory");
#endif
  return raise_if(kind) + first * b;
}

NOINLINE static void only_int(long kind) throw(int) { raise_if(kind); }

NOINLINE static long caught(long kind, long a, long b, double real) {
  try {
    Guard guard{10};
    try {
      return exits(kind, a, b);
    } catch (int n) {
      return 100 + n + a + b;
    }
  } catch (double) {
    return 200 + a + real;
  } catch (Local) {
    return 300 + b;
  }
}

int main() {
  for (volatile long b = 0; b < 3; b = b + 1) {
    destroyed = 0;
    CHECK(caught(1, 5, b, 0.5) == 106 + b && caught(2, 5, b, 2.5) == 207 && caught(3, 5, b, 0.5) == 300 + b);
    CHECK(caught(1, 0, b, 0.5) == b && destroyed == (b == 2 ? 43 : 40));
  }
  std::set_unexpected([] { throw 9; });
  for (volatile long kind = 1; kind < 3; kind = kind + 1) {
    try {
      only_int(kind);
    } catch (int n) {
      CHECK(n == (kind == 1 ? 1 : 9));
    }
  }
}
