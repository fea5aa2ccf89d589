// One intrinsic of each kind, with constant operands and with NaNs, infinities and denormals.
// COMPARE: clang
// CFLAGS: -w
#include <arm_mve.h>

#include "check.h"

static _Alignas(8) uint32_t data[64], out[64];
static const uint32_t SPECIALS[] = {0x7fc07e00, 0x7f800000, 0xff800000, 0x00000001, 0x80000000, 0x3fc03e00, 0x7c00fc00, 0xc1200001};

static __attribute__((noinline, optnone)) void run(const char *name, void (*test)(mve_pred16_t, int32_t)) {
  uint32_t digest = 0;
  for (int round = 0; round < 8; round++) {
    FILL(data), memset(out, 0, sizeof out);
    for (int i = 0; round % 2 && i < 12; i++) data[i] = SPECIALS[next() % 8];
    test((next() & 0x1111) * 15, (int8_t)next() % 9);
    for (int i = 0; i < 64; i++) digest = digest * 16777619 + out[i];
  }
  printf("%s %08lx\n", name, (unsigned long)digest);
}

#define JOIN(a, b) a##b
#define NAMED(prefix, line) JOIN(prefix, line)
#define STEP(T, V, ...)                                                                          \
  static void NAMED(test, __LINE__)(mve_pred16_t p, int32_t k) {                                 \
    const T *in = (const T *)data;                                                               \
    T *to = (T *)out;                                                                            \
    V a = ((V *)data)[0], b = ((V *)data)[1], c = ((V *)data)[2];                                \
    __VA_ARGS__;                                                                                 \
  }                                                                                              \
  __attribute__((constructor(200 + __LINE__))) static void NAMED(run, __LINE__)(void) { run(#__VA_ARGS__, NAMED(test, __LINE__)); }
#define GIVES(T, V, value) STEP(T, V, __auto_type result = value; memcpy(out, &result, sizeof result))
#define S8(value) GIVES(int8_t, int8x16_t, value)
#define U8(value) GIVES(uint8_t, uint8x16_t, value)
#define S16(value) GIVES(int16_t, int16x8_t, value)
#define U16(value) GIVES(uint16_t, uint16x8_t, value)
#define S32(value) GIVES(int32_t, int32x4_t, value)
#define U32(value) GIVES(uint32_t, uint32x4_t, value)
#define F16(value) GIVES(float16_t, float16x8_t, value)
#define F32(value) GIVES(float, float32x4_t, value)

S16(vaddq_m(c, a, 300, p))
S16(vsubq_m(a, a, b, 0xffff))
S16(vmulq_m(c, a, b, 0))
S32(vmulq_m(vdupq_n_s32(0), a, k, 0x0ff0))
U8(vhaddq_m(c, a, 200, p))
S8(vqsubq_m(c, a, -100, p))
S32(vqrdmulhq_m(c, a, 0x40000000, p))
U16(vabdq_m(c, a, b, ~p))
S8(vmaxq_m(c, a, b, vcmpgtq(a, 0) & vcmpltq(b, 5)))
U16(vminq_m(c, a, b, vcmphiq(a, b) | p))
U32(vbicq_m_n(a, 0xff00, p))
U16(vorrq_m_n(a, 0x1200, p))
U32(vmvnq_m(a, 0x12ff, p))
S16(vdupq_m(a, -2, p))
U8(vshrq(a, 8))
S16(vshlq_m_n(c, a, 0, p))
S32(vrshrq_m(c, a, 32, p))
U8(vshlltq(a, 8))
S16(vqrshlq_m_n(a, k, p))
S32(vshlq(a, vdupq_n_s32(-3)))
S32(vqrshruntq_m(vreinterpretq_u16(c), a, 7, p))
S16(vqmovnbq_m(vreinterpretq_s8(c), a, p))
U16(vmovltq_m(vreinterpretq_u32(c), a, p))
S32(vmulltq_int(a, b))
U8(vmullbq_poly(a, b))
S16(vqdmullbq(a, 1234))
S16(vmlasq_m(a, b, 7, p))
S32(vqrdmladhxq_m(c, a, b, p))
U32(vsriq_m(a, b, 32, p))
S32(vhcaddq_rot270_m(c, a, b, p))
U8(vrev64q_m(c, a, p))
U16(vbrsrq(a, 5))
S8(vaddvaq_p(k, a, p))
U32(vaddlvaq_p(1ull << 40, a, p))
S16(vaddvq_p(vdupq_n_s16(1), p))
S16(vmlsdavaxq_p(0, a, b, p))
S16(vmlaldavaq(-1, a, b))
S32(vrmlaldavhq_p(a, b, p))
U8(vabavq_p(0, a, b, p))
S8(vminvq_p((int8_t)-3, a, p))
S16(vmaxavq(9, a))
U16(viwdupq_m(c, 4u, 12, 2, p))
U8(vddupq_u8(3u, 8))
U32(vctp16q_m(k, p))
U32(vpselq(a, b, 0x1234))
S32(sqrshrl_sat48(*(int64_t *)data, k))
S32(asrl(*(int64_t *)data, -5))
S32(lsll(*(uint64_t *)data, 32))
S32(uqshl(data[0], 3))
STEP(uint32_t, uint32x4_t, unsigned carry = 1; a = vadcq(a, b, &carry); vst1q(to, vsbcq_m(c, a, b, &carry, p)); to[4] = carry)
STEP(uint16_t, uint16x8_t, uint32_t carry = k; vst1q(to, vshlcq(a, &carry, 32)); out[4] = carry)

F32(vaddq_m(c, a, 1.5f, p))
F16(vmulq_m(c, a, b, p))
F32(vfmaq_m(c, a, 0.0f, p))
F16(vfmasq_m(a, b, 2.0f16, p))
F32(vfmsq_m(c, a, b, p))
F32(vabdq(a, b))
F32(vmaxnmq_m(c, a, b, p))
F16(vminnmaq(a, b))
F32(vmaxnmvq_p(-1.0f, a, p))
F16(vminnmavq(3.0f16, a))
F32(vnegq_m(c, a, p))
F32(vrndnq_m(c, a, p))
F32(vcmpneq(a, b))
F32(vcmpgtq_m(a, 0.0f, p))
F16(vcmpgeq(a, 1.0f16))
F32(vcmlaq_rot90_m(c, a, b, p))
F16(vcaddq_rot270(a, b))
F32(vcvtaq_u32_f32(a))
F32(vcvtq_m_s32_f32(vreinterpretq_s32(c), a, p))
F16(vcvtq_n_s16_f16(a, 16))
F32(vcvttq_m_f16_f32(vreinterpretq_f16(c), a, p))
F16(vcvtbq_f32_f16(a))

S16(vldrbq_gather_offset_z_s16((int8_t *)in, vreinterpretq_u16(a) & 127, p))
U32(vldrhq_gather_shifted_offset_u32((uint16_t *)in, a & 63))
U32(vldrwq_gather_base_z_u32((a & 60) + (uint32_t)in + 8, -8, p))
U32(vldrdq_gather_shifted_offset_u64((uint64_t *)in, vreinterpretq_u64(a) & 15))
U16(vld4q(in))
STEP(uint32_t, uint32x4_t, a = vidupq_u32((uint32_t)to, 8); vstrwq_scatter_base_wb_p(&a, 4, b, p); vst1q(to + 16, a - (uint32_t)to))
STEP(uint8_t, uint8x16_t, vstrbq_scatter_offset_p(to, a, b, p))
STEP(float, float32x4_t, vst2q(to, ((float32x4x2_t){a, b})))

int main(void) { return 0; }
