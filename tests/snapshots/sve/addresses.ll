; Each form of address.
; SNAPSHOT: -mtriple=aarch64-linux-gnu -mattr=+sve2

define <vscale x 16 x i32> @four_vectors(ptr %p) nounwind {
  %at = getelementptr <vscale x 4 x i32>, ptr %p, i64 2
  %r = load <vscale x 16 x i32>, ptr %at
  ret <vscale x 16 x i32> %r
}

define <vscale x 2 x float> @unpacked(ptr %p, <vscale x 2 x i1> %m) nounwind {
  %at = getelementptr <vscale x 2 x float>, ptr %p, i64 -8
  %r = call <vscale x 2 x float> @llvm.masked.load(ptr %at, <vscale x 2 x i1> %m, <vscale x 2 x float> poison)
  ret <vscale x 2 x float> %r
}

define <vscale x 2 x float> @out_of_reach(ptr %p, <vscale x 2 x i1> %m) nounwind {
  %at = getelementptr <vscale x 2 x float>, ptr %p, i64 8
  %r = call <vscale x 2 x float> @llvm.masked.load(ptr %at, <vscale x 2 x i1> %m, <vscale x 2 x float> poison)
  ret <vscale x 2 x float> %r
}

define <vscale x 4 x i32> @broadcast(ptr %p) nounwind {
  %at = getelementptr i16, ptr %p, i64 3
  %narrow = load i16, ptr %at
  %x = sext i16 %narrow to i32
  %one = insertelement <vscale x 4 x i32> poison, i32 %x, i64 0
  %r = shufflevector <vscale x 4 x i32> %one, <vscale x 4 x i32> poison, <vscale x 4 x i32> zeroinitializer
  ret <vscale x 4 x i32> %r
}

define <vscale x 4 x i32> @gather(ptr %p, <vscale x 4 x i32> %i, <vscale x 4 x i1> %m) nounwind {
  %at = getelementptr i16, ptr %p, <vscale x 4 x i32> %i
  %v = call <vscale x 4 x i16> @llvm.masked.gather(<vscale x 4 x ptr> %at, <vscale x 4 x i1> %m, <vscale x 4 x i16> poison)
  %r = sext <vscale x 4 x i16> %v to <vscale x 4 x i32>
  ret <vscale x 4 x i32> %r
}

define void @scatter(<vscale x 2 x ptr> %p, <vscale x 2 x i64> %v, <vscale x 2 x i1> %m) nounwind {
  %at = getelementptr i8, <vscale x 2 x ptr> %p, i64 24
  call void @llvm.masked.scatter(<vscale x 2 x i64> %v, <vscale x 2 x ptr> %at, <vscale x 2 x i1> %m)
  ret void
}

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+sve2
;  four_vectors:
;    ldr z0, [x0, #2, mul vl]
;    ldr z1, [x0, #3, mul vl]
;    ldr z2, [x0, #4, mul vl]
;    ldr z3, [x0, #5, mul vl]
;    ret
;  unpacked:
;    ld1w { z0.d }, p0/z, [x0, #-8, mul vl]
;    ret
;  out_of_reach:
;    incb x0, all, mul #4
;    ld1w { z0.d }, p0/z, [x0]
;    ret
;  broadcast:
;    ptrue p0.b
;    ld1rsh { z0.s }, p0/z, [x0, #6]
;    ret
;  gather:
;    ld1sh { z0.s }, p0/z, [x0, z0.s, sxtw #1]
;    ret
;  scatter:
;    add z0.d, z0.d, #24
;    st1d { z1.d }, p0, [z0.d]
;    ret
