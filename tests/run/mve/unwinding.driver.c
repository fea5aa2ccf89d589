#include <unwind.h>

#include "check.h"

void saves_floats(void), large(void), variadic(int, ...), outermost(int);
int main(void);

static void *frames[8];
static int depth;

static _Unwind_Reason_Code note(struct _Unwind_Context *context, void *unused) {
  frames[depth++] = (void *)(_Unwind_GetRegionStart(context) | 1);
  return depth < 6 ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void keep(void *memory) {}

void unwind(void) {
  _Unwind_Backtrace(note, 0);
  __asm__ volatile("");
}

int main(void) {
  outermost(100);
  CHECK(frames[1] == saves_floats && frames[2] == large && frames[3] == variadic);
  CHECK(frames[4] == outermost && frames[5] == main);
}
