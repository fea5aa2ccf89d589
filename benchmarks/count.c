// A QEMU plugin that prints, for each block of guest code, its address and how many instructions ran in it.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int qemu_plugin_version = 1;

// Debian ships no header for plugins.
struct translation;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t, void (*)(uint64_t, struct translation *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct translation *, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_atexit_cb(uint64_t, void (*)(uint64_t, void *), void *);
size_t qemu_plugin_tb_n_insns(const struct translation *);
uint64_t qemu_plugin_tb_vaddr(const struct translation *);

static struct block {
  uint64_t address, length, runs;
  struct block *next;
} *blocks;

static void run(unsigned cpu, void *block) { ((struct block *)block)->runs++; }

static void translate(uint64_t id, struct translation *code) {
  struct block *block = malloc(sizeof *block);
  *block = (struct block){qemu_plugin_tb_vaddr(code), qemu_plugin_tb_n_insns(code), 0, blocks};
  qemu_plugin_register_vcpu_tb_exec_cb(code, run, 0, blocks = block);
}

static void finish(uint64_t id, void *path) {
  FILE *out = fopen(path, "w");
  for (struct block *block = blocks; block; block = block->next)
    fprintf(out, "%" PRIu64 " %" PRIu64 "\n", block->address, block->length * block->runs);
  fclose(out);
}

// The one argument is `out=FILE`.
int qemu_plugin_install(uint64_t id, void *info, int count, char **arguments) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
  qemu_plugin_register_atexit_cb(id, finish, strdup(strchr(arguments[0], '=') + 1));
  return 0;
}
