; Every kind of global, property, attribute and constant.
source_filename = "globals \22.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

module asm "first:"
module asm "\09nop // } ; \5C"

%pair = type { i32, %"odd name" }
%"odd name" = type <{ i8, [2 x i16] }>
%0 = type { ptr, {} }
%hidden = type opaque

$any = comdat any
$"other group" = comdat nodeduplicate

@any = linkonce_odr global i32 1, comdat, align 16
@grouped = weak hidden unnamed_addr constant i8 -1, section ".my \22data", comdat($"other group")
@0 = private constant [4 x i8] c"a\00\FF\5C"
@1 = internal local_unnamed_addr global %0 { ptr @0, {} zeroinitializer }
@"名前" = protected global %pair { i32 7, %"odd name" <{ i8 1, [2 x i16] [i16 -2, i16 3] }> }
@"9lives" = common global [1099511627776 x i8] zeroinitializer
@outside = external dso_local global %hidden
@maybe = extern_weak global i32
@copy = available_externally global i32 3
@tls = thread_local global i32 0
@tls.exec = thread_local(localexec) externally_initialized global i32 0, code_model "large", no_sanitize_address
@tls.initial = external thread_local(initialexec) global i32 #0
@far = addrspace(3) global i16 0, !type !0
@wide = global { i128, i129, i65, i1000 } { i128 -170141183460469231731687303715884105728, i129 340282366920938463463374607431768211455, i65 -2, i1000 u0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF }
@least = global [2 x i64] [i64 -9223372036854775808, i64 18446744073709551615]
@floats = global [6 x float] [float 1.5, float -0.0, float 0x3FB99999A0000000, float 0x7FF4000020000000, float 0xFFF0000000000000, float 0x36A0000000000000]
@doubles = global [3 x double] [double 1.0e+300, double 0.1, double 0x7FF0000000000001]
@small = global { half, half, bfloat, fp128, [2 x half] } { half 0xH7C01, half 2.0, bfloat 0xR3F80, fp128 0xL00000000000000013FFF000000000000, [2 x half] [half 1.0, half 0xH0001] }
@mixed = global [4 x i64] [i64 1, i64 2, i64 ptrtoint (ptr @any to i64), i64 undef]
@vectors = global { <2 x i32>, <3 x i1>, <2 x ptr>, <4 x float>, <2 x i8> } { <2 x i32> <i32 1, i32 2>, <3 x i1> <i1 true, i1 false, i1 poison>, <2 x ptr> <ptr null, ptr @any>, <4 x float> splat (float 2.0), <2 x i8> <i8 5, i8 5> }
@empty = global [0 x i32] []
@relative = constant i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @plain to i64), i64 ptrtoint (ptr @relative to i64)) to i32)
@inside = global [3 x ptr] [ptr getelementptr inbounds nuw (%pair, ptr @"名前", i64 0, i32 1), ptr getelementptr inbounds inrange(-8, 16) (i8, ptr @mixed, i64 8), ptr inttoptr (i64 16 to ptr)]
@labels = constant [2 x ptr] [ptr blockaddress(@jumps, %second), ptr blockaddress(@jumps, %1)]
@unchecked = global ptr no_cfi @plain
@llvm.used = appending global [1 x ptr] [ptr @any], section "llvm.metadata"

@same = alias i32, ptr @any
@part = weak_odr hidden alias i8, getelementptr (i8, ptr @any, i64 1)
@chosen = ifunc void (), ptr @resolver

declare void @plain()
declare !type !0 extern_weak noalias nonnull align 16 dereferenceable_or_null(8) ptr @allocate(i64 allocalign, i64, ...) unnamed_addr #1
declare cc 42 signext range(i8 -3, 5) i8 @extends(i1 zeroext inreg, i128 range(i128 -1, 18446744073709551617), float nofpclass(nan pinf nzero))
declare void @pointers(ptr sret(%pair) dead_on_unwind writable initializes((0, 4), (5, 9)), ptr byval([2 x i64]) align 8, ptr captures(address_is_null, ret: address, provenance), ptr captures(ret: read_provenance) readonly, [2 x i64] alignstack(16)) #2

define internal ptr @resolver() #3 section ".text.odd" align 64 gc "shadow-stack" prefix i32 7 prologue [2 x i8] c"\01\02" {
  ret ptr @plain
}

define preserve_mostcc void @jumps(ptr %to) comdat($any) {
  indirectbr ptr %to, [label %1, label %second]
1:
  ret void
second:
  store ptr blockaddress(@jumps, %second), ptr %to
  ret void
}

attributes #0 = { "bss-section"=".mine" }
attributes #1 = { allockind("alloc,zeroed") allocsize(0,1) memory(read, argmem: readwrite, errnomem: write) "alloc-family"="x" }
attributes #2 = { memory(argmem: write) uwtable(sync) vscale_range(2,0) }
attributes #3 = { alignstack=32 nounwind uwtable vscale_range(1,16) "flag" "key \22"="value\0A" }

!odd\20name = !{!0, !7}
!0 = !{i64 0, !"name"}
!7 = distinct !{!7, null, !{}, ptr @any, float 1.0, <2 x i8> <i8 1, i8 2>, i1 true, i256 -5, ptr null}
