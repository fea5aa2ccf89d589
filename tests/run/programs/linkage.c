// What the object file has to say to the linker, and inline assembly. Clang builds the OTHER_SIDE half.
// OTHER-SIDE: -DOTHER_SIDE
// CFLAGS-NEON: -fPIC -fcommon
// FLAGS-NEON: -relocation-model=pic
// FLAGS-MVE: -function-sections -data-sections
#include "common.h"

struct plugin {
  const char *name;
  int (*run)(int);
};
#define PLUGIN(function) __attribute__((used, section("plugins"))) static const struct plugin function##_entry = {#function, function}

int overridden(void), fallback(void), alias_of_square(int), from_assembly(int), bump_their_counter(void);
extern int overridden_value, *const into_table, table_alias[];
extern _Thread_local int our_counter, their_counter;
int tentative[3] __attribute__((common));

#ifdef OTHER_SIDE

int overridden_value = 20;
int overridden(void) { return 2 + fallback() + alias_of_square(*into_table) + table_alias[1] + tentative[1]++; }
_Thread_local int their_counter = 50;
int bump_their_counter(void) { return ++their_counter + our_counter; }
static int negate(int x) { return -x; }
PLUGIN(negate);
__attribute__((constructor(200))) static void second(void) { note(2); }

#else

__attribute__((constructor(300))) static void third(void) { note(3); }
__attribute__((constructor(101))) static void first(void) { note(1); }
__attribute__((constructor)) static void fourth(void) { note(4); }
__attribute__((destructor)) static void last(void) { report("destructor"); }

__attribute__((weak)) int overridden_value = 10;
__attribute__((weak)) int overridden(void) { return 1; }
__attribute__((weak, visibility("hidden"))) int fallback(void) { return 5; }
extern int absent_function(void) __attribute__((weak)), absent_value __attribute__((weak));

__attribute__((aligned(256), section(".text.special"))) int square(int x) { return x * x; }
int alias_of_square(int) __attribute__((alias("square")));
int renamed(int) __asm__("name$with.odd-characters");
NOINLINE int renamed(int x) { return x + 1; }
PLUGIN(square);
PLUGIN(renamed);
extern const struct plugin __start_plugins[], __stop_plugins[];

_Alignas(4096) int table[2000] = {4, 5, [1500] = 6};
extern int table_alias[2000] __attribute__((weak, alias("table")));
int *const into_table = &table[1500];
struct node { struct node *next; const char *suffix; const __CHAR16_TYPE__ *wide; uintptr_t tagged; } ring[] = {
    {ring + 1, &"a string\0with a hole"[9], u"\u03b1\u03b2", (uintptr_t)table + 1}, {ring, &"a string"[2], u"", 0}};

_Thread_local int our_counter = 7;
static _Thread_local _Alignas(8) volatile char scratch[5000];
__attribute__((tls_model("initial-exec"))) _Thread_local long initial_exec = -1;

#ifdef __aarch64__
__asm__(".text\n.globl from_assembly\n.type from_assembly, %function\n.p2align 2\n"
        "from_assembly:\n\tadd w0, w0, w0, lsl #3\n\tret");

static int chosen(int x) { return x ^ 0x55; }
static int (*resolve(void))(int) { return chosen; }
int indirect(int) __attribute__((ifunc("resolve")));

NOINLINE static void inline_assembly(uint64_t a, uint64_t b) {
  static uint32_t cell;
  uint64_t low = a, high;
  uint32_t old, failed;
  double real = a;
  int carry;
  __asm__("adds %0, %0, %3\n\tumulh %1, %0, %3" : "+&r"(low), "=&r"(high), "=@cccs"(carry) : "r"(b));
  __asm__("add %w0, %w1, %2" : "=r"(old) : "0"((uint32_t)high), "I"(77));
  __asm__("fsqrt %d0, %d0" : "+w"(real));
  note(low ^ high ^ carry ^ old), note_real(real);
  __asm__ volatile("1: ldxr %w0, %2\n\teor %w0, %w0, %w3\n\tstxr %w1, %w0, %2\n\tcbnz %w1, 1b"
                   : "=&r"(old), "=&r"(failed), "+Q"(cell) : "rZ"((uint32_t)a) : "memory");
  register long number __asm__("x8") = 64, result __asm__("x0") = -1; // write() to a bad descriptor
  __asm__ volatile("svc #0" : "+r"(result) : "r"(number) : "memory", "cc");
  note(old + result + indirect(a));
  __asm__ goto("tbnz %0, #3, %l[set]" : : "r"(b) : : set);
  note(1);
set:
  note(2);
}
#else
__asm__(".text\n.globl from_assembly\n.type from_assembly, %function\n.thumb_func\n"
        "from_assembly:\n\tadd r0, r0, r0, lsl #3\n\tbx lr");

__attribute__((naked)) static uint32_t bare(uint32_t x) { __asm__("rbit r0, r0\n\tbx lr"); }
__attribute__((interrupt)) void handler(void) { note(random32()); }

NOINLINE static void inline_assembly(uint64_t a, uint64_t b) {
  static uint32_t cell;
  uint32_t old, failed, mask;
  float real = (uint32_t)a;
  __asm__("adds %Q0, %Q0, %Q1\n\tadc %R0, %R0, %R1" : "+&r"(a) : "r"(b) : "cc");
  __asm__("ssat %0, %2, %1" : "=l"(old) : "0"((uint32_t)b), "I"(12));
  __asm__("vsqrt.f32 %0, %0" : "+t"(real));
  note(a ^ old), note_real(real);
  __asm__ volatile("1: ldrex %0, %2\n\teor %0, %0, %3\n\tstrex %1, %0, %2\n\tcmp %1, #0\n\tbne 1b"
                   : "=&r"(old), "=&r"(failed), "+Q"(cell) : "r"((uint32_t)a) : "memory", "cc");
  __asm__ volatile("cpsid i\n\tmrs %0, primask\n\tdsb\n\tisb\n\tcpsie i" : "=r"(mask) : : "memory");
  note(old + mask + bare(a));
  void (*volatile vector)(void) = handler;
  vector();
  __asm__ goto("tst %0, #8\n\tbne %l[set]" : : "r"((uint32_t)b) : "cc" : set);
  note(1);
set:
  note(2);
}
#endif

enum { ROUNDS = 5000 };

int main(void) {
  report("constructors");
  for (int i = 0; i < ROUNDS; i++) note(overridden() + overridden_value + tentative[1] + from_assembly(i));
  note(absent_function ? absent_function() : &absent_value ? absent_value : 9);
  report("weak symbols and aliases");

  int sum = 0;
  for (int i = 0; i < ROUNDS; i++)
    for (const struct plugin *plugin = __start_plugins; plugin < __stop_plugins; plugin++) sum += plugin->run(i % 99) + plugin->name[0];
  note(sum);
  report("sections");

  struct node *volatile node = ring;
  int (*volatile function)(int) = square;
  CHECK(((uintptr_t)function & 0xfe) == 0 && node->tagged % 4096 == 1);
  for (int i = 0; i < ROUNDS; i++, node = node->next) note(node->suffix[i % 6] + node->wide[0]);
  report("initialisers");

  for (int i = 0; i < ROUNDS; i++) our_counter += scratch[i * 7 % sizeof scratch]++ + 1, note(bump_their_counter() + their_counter + initial_exec--);
  report("thread-local");

  for (int i = 0; i < ROUNDS; i++) inline_assembly(random64(), random64());
  report("inline assembly");
}

#endif
