// Calls that are built in line must still give the library's results.
// CFLAGS: -fmath-errno
#include <math.h>

#include "../check.h"

__attribute__((noinline)) int same_word(const char *a, const char *b) { return memcmp(a, b, 7) == 0; }
__attribute__((noinline)) int order(const char *a, const char *b) { return memcmp(a, b, 7); }
__attribute__((noinline)) float root(float x) { return sqrtf(x) + 1; }

int main(void) {
  static volatile float nine = 9, negative = -1;
  char text[] = "abcdefgh";
  CHECK(same_word(text, "abcdefg?"));
  for (int i = 0; i < 7; i++) {
    text[i]--;
    CHECK(!same_word(text, "abcdefgh") && order(text, "abcdefgh") < 0);
    text[i]++;
  }
  CHECK(root(nine) == 4 && isnan(root(negative)));
}
