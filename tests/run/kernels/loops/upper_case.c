// A range test and a conditional subtraction on bytes.
#include "../kernel.h"

KERNEL void upper_case(char *text, int n) {
  for (int i = 0; i < n; i++)
    if (text[i] >= 'a' && text[i] <= 'z') text[i] -= 32;
}

TRIAL(n) {
  char *text = ARRAY(char, n, 32, 126);
  CALL(upper_case(text, n));
}
