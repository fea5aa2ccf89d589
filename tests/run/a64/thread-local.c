// Variables of the executable's own thread-local block, one of them past the reach of a single addition.
#include "../check.h"

static _Thread_local volatile int near = 5;
static _Thread_local volatile char far[70000] = {1};

int main(void) {
  far[69999] = near++;
  CHECK(near == 6 && far[0] == 1 && far[69999] == 5);
}
