// C++ objects: virtual and multiple inheritance, RTTI, member pointers, exceptions and coroutines.
// TARGETS: a64 sve
// CFLAGS: -std=gnu++20
#include <coroutine>
#include <functional>
#include <memory>
#include <stdexcept>
#include <utility>
#include <variant>
#include <vector>
#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>
#endif

#include "common.h"

struct Shape {
  uint32_t size = random32() % 100;
  virtual ~Shape() { note(size); }
  virtual double area() const = 0;
  virtual Shape *self() { return this; }
  double twice() const { return 2 * area(); }
};
struct Round : virtual Shape {
  double area() const override { return 3.14 * size * size; }
};
struct Named : virtual Shape {
  std::string name = std::string(size, 'n');
  Named *self() override { return this; }
};
struct Label final : Named {
  double area() const override { return name.size(); }
};
struct Badge final : Round, Named {
  Badge *self() override { return this; }
};

static void shapes() {
  std::vector<std::shared_ptr<Shape>> all;
  for (int i = 0; i < 500; i++) all.insert(all.end(), {std::make_shared<Round>(), std::make_shared<Label>(), std::make_shared<Badge>()});
  const std::function<double(const Shape &)> measures[] = {&Shape::area, &Shape::twice, [&](auto &) { return all.size(); }};
  for (int i = 0; i < 100000; i++) {
    Shape *shape = all[random32() % all.size()]->self();
    note_real(measures[i % 3](*shape));
    if (i % 256 == 0) note(dynamic_cast<Named *>(shape) ? typeid(*shape) == typeid(Badge) : 2);
  }
}

struct Guard {
  int id;
  ~Guard() { note(id * 2 + std::uncaught_exceptions()); }
};
struct Refusal : std::runtime_error {
  int code;
  Refusal(int code) : runtime_error("refused"), code(code) {}
};

NOINLINE static int fail(int kind) {
  if (kind == 0) throw Refusal(random32() % 9);
  if (kind == 1) throw 2.5;
  if (kind == 2) throw 'c';
  return kind == 3 ? std::vector<int>(2).at(kind) : kind;
}

// Each level keeps values in callee-saved registers, and some have a frame of dynamic size.
NOINLINE static double descend(int depth, int kind) {
  if (!depth) return fail(kind);
  Guard guard{depth};
  const double a = random_real(), b = random_real();
  const uint64_t c = random64();
  if (depth % 2) note_bytes(__builtin_memset(__builtin_alloca(depth * 40), kind, depth * 40), depth * 40);
  try {
    return descend(depth - 1, kind) * a + b;
  } catch (Refusal &refusal) {
    note(c + refusal.code);
    if (refusal.code-- > 3) throw;
    return a - b;
  } catch (double thrown) {
    std::throw_with_nested(Refusal(int(thrown + a * b)));
  }
}

#ifdef __ARM_FEATURE_SVE
// The unwinder has to cross a frame whose size depends on the vector length.
NOINLINE static svint32_t descend_scalable(svint32_t kept, int kind) {
  Guard guard{int(svaddv(svptrue_b32(), kept))};
  return svmul_x(svptrue_b32(), kept, int(descend(3, kind)));
}
#endif

static void exceptions() {
  for (int i = 0; i < 15; i++) {
    const double kept = random_real();
    try {
      note_real(descend(i % 7, i % 5));
    } catch (const std::exception &error) {
      note(error.what()[0]);
    } catch (...) {
      note_real(kept);
    }
#ifdef __ARM_FEATURE_SVE
    try {
      note(svaddv(svptrue_b32(), descend_scalable(svindex_s32(i, 3), i % 5)));
    } catch (...) {
      note_real(kept);
    }
#endif
  }
}

using Item = std::variant<int, double, std::string>;

struct Generator {
  struct promise_type {
    Item item;
    Generator get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(Item next) { return item = std::move(next), std::suspend_always(); }
    void return_void() {}
    void unhandled_exception() { item = -1; }
  };
  std::coroutine_handle<promise_type> handle;
  ~Generator() { handle.destroy(); }
};

NOINLINE static Generator items(int count) {
  Guard guard{count};
  for (int i = 0; i < count; i++) {
    co_yield i * i;
    co_yield i / 3.0;
    co_yield std::to_string(i);
  }
  fail(0);
}

static void coroutines() {
  struct Visitor {
    void operator()(double number) { note_real(number); }
    void operator()(const std::string &text) { note(text.back()); }
  };
  for (const Generator source = items(15000); !source.handle.done();) {
    source.handle.resume();
    std::visit(Visitor(), source.handle.promise().item);
  }
}

int main() {
  shapes();
  report("shapes");
  exceptions();
  report("exceptions");
  coroutines();
  report("coroutines");
}
