; Loops branch on the flags of `while`, and make the parts of a mask directly when they need only those.
; SNAPSHOT: -mtriple=aarch64-linux-gnu -mattr=+sve2

define void @same_limit(ptr %p, i64 %n, i64 %other) nounwind {
entry:
  %vscale = call i64 @llvm.vscale()
  %step = shl i64 %vscale, 2
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %m = call <vscale x 4 x i1> @llvm.aarch64.sve.whilelt.nxv4i1.i64(i64 %i, i64 %n)
  %at = getelementptr i32, ptr %p, i64 %i
  call void @llvm.masked.store(<vscale x 4 x i32> zeroinitializer, ptr %at, <vscale x 4 x i1> %m)
  %next = add i64 %i, %step
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @other_limit(ptr %p, i64 %n, i64 %other) nounwind {
entry:
  %vscale = call i64 @llvm.vscale()
  %step = shl i64 %vscale, 2
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %m = call <vscale x 4 x i1> @llvm.aarch64.sve.whilelt.nxv4i1.i64(i64 %i, i64 %n)
  %at = getelementptr i32, ptr %p, i64 %i
  call void @llvm.masked.store(<vscale x 4 x i32> zeroinitializer, ptr %at, <vscale x 4 x i1> %m)
  %next = add i64 %i, %step
  %more = icmp slt i64 %next, %other
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @only_parts(ptr %to, ptr %from, i64 %n) nounwind {
entry:
  %vscale = call i64 @llvm.vscale()
  %step = shl i64 %vscale, 3
  %first = call <vscale x 8 x i1> @llvm.get.active.lane.mask(i64 0, i64 %n)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %m = phi <vscale x 8 x i1> [ %first, %entry ], [ %following, %loop ]
  %source = getelementptr i32, ptr %from, i64 %i
  %v = call <vscale x 8 x i32> @llvm.masked.load(ptr %source, <vscale x 8 x i1> %m, <vscale x 8 x i32> poison)
  %target = getelementptr i32, ptr %to, i64 %i
  call void @llvm.masked.store(<vscale x 8 x i32> %v, ptr %target, <vscale x 8 x i1> %m)
  %next = add i64 %i, %step
  %following = call <vscale x 8 x i1> @llvm.get.active.lane.mask(i64 %next, i64 %n)
  %more = extractelement <vscale x 8 x i1> %following, i64 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @parts_and_whole(ptr %to, ptr %from, i64 %n) nounwind {
entry:
  %vscale = call i64 @llvm.vscale()
  %step = shl i64 %vscale, 3
  %first = call <vscale x 8 x i1> @llvm.get.active.lane.mask(i64 0, i64 %n)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %m = phi <vscale x 8 x i1> [ %first, %entry ], [ %following, %loop ]
  %source = getelementptr i32, ptr %from, i64 %i
  %v = call <vscale x 8 x i32> @llvm.masked.load(ptr %source, <vscale x 8 x i1> %m, <vscale x 8 x i32> poison)
  %target = getelementptr i16, ptr %to, i64 %i
  %low = trunc <vscale x 8 x i32> %v to <vscale x 8 x i16>
  call void @llvm.masked.store(<vscale x 8 x i16> %low, ptr %target, <vscale x 8 x i1> %m)
  %next = add i64 %i, %step
  %following = call <vscale x 8 x i1> @llvm.get.active.lane.mask(i64 %next, i64 %n)
  %more = extractelement <vscale x 8 x i1> %following, i64 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+sve2
;  same_limit:
;    whilelt p0.s, xzr, x1
;    mov z0.b, #0
;    mov w2, #0
;  .LBB0_2:
;    st1w { z0.s }, p0, [x0, x2, lsl #2]
;    incw x2
;    whilelt p0.s, x2, x1
;    b.mi .LBB0_2
;    ret
;  other_limit:
;    mov z0.b, #0
;    mov w3, #0
;  .LBB1_2:
;    whilelt p0.s, x3, x1
;    st1w { z0.s }, p0, [x0, x3, lsl #2]
;    incw x3
;    cmp x3, x2
;    b.lt .LBB1_2
;    ret
;  only_parts:
;    whilelo p1.s, xzr, x2
;    mov x4, x2
;    uqdecw x4
;    mov w3, #0
;  .LBB2_2:
;    add x5, x1, x3, lsl #2
;    whilelo p0.s, x3, x4
;    ld1w { z0.s }, p1/z, [x1, x3, lsl #2]
;    ld1w { z1.s }, p0/z, [x5, #1, mul vl]
;    add x5, x0, x3, lsl #2
;    st1w { z0.s }, p1, [x0, x3, lsl #2]
;    st1w { z1.s }, p0, [x5, #1, mul vl]
;    inch x3
;    whilelo p1.s, x3, x2
;    b.mi .LBB2_2
;    ret
;  parts_and_whole:
;    whilelo p0.h, xzr, x2
;    mov w3, #0
;  .LBB3_2:
;    add x4, x1, x3, lsl #2
;    punpklo p1.h, p0.b
;    punpkhi p2.h, p0.b
;    ld1w { z0.s }, p1/z, [x1, x3, lsl #2]
;    ld1w { z1.s }, p2/z, [x4, #1, mul vl]
;    uzp1 z0.h, z0.h, z1.h
;    st1h { z0.h }, p0, [x0, x3, lsl #1]
;    inch x3
;    whilelo p0.h, x3, x2
;    b.mi .LBB3_2
;    ret
