; SNAPSHOT: -mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55 -pass-remarks=low-overhead-loops -pass-remarks-missed=low-overhead-loops

define <4 x i32> @running_maximum(ptr %p, ptr %q, i32 %n) nounwind {
entry:
  %up = add i32 %n, 3
  %end = and i32 %up, -4
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = phi <4 x i32> [ zeroinitializer, %entry ], [ %new, %loop ]
  %mask = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 %i, i32 %n)
  %at = getelementptr i32, ptr %p, i32 %i
  %x = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %at, <4 x i1> %mask, <4 x i32> zeroinitializer)
  %y = call <4 x i32> @llvm.smax.v4i32(<4 x i32> %x, <4 x i32> %old)
  %new = select <4 x i1> %mask, <4 x i32> %y, <4 x i32> %old
  %next = add nuw i32 %i, 4
  %done = icmp eq i32 %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret <4 x i32> %new
}

define <4 x i32> @inactive_lanes_returned(ptr %p, ptr %q, i32 %n) nounwind {
entry:
  %up = add i32 %n, 3
  %end = and i32 %up, -4
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %mask = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 %i, i32 %n)
  %at = getelementptr i32, ptr %p, i32 %i
  %x = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %at, <4 x i1> %mask, <4 x i32> zeroinitializer)
  %y = xor <4 x i32> %x, splat (i32 -1)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %y, ptr align 4 %at, <4 x i1> %mask)
  %next = add nuw i32 %i, 4
  %done = icmp eq i32 %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret <4 x i32> %y
}

define void @whole_store(ptr %p, ptr %q, i32 %n) nounwind {
entry:
  %up = add i32 %n, 3
  %end = and i32 %up, -4
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %mask = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 %i, i32 %n)
  %at = getelementptr i32, ptr %p, i32 %i
  %x = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 4 %at, <4 x i1> %mask, <4 x i32> zeroinitializer)
  store <4 x i32> %x, ptr %q
  %next = add nuw i32 %i, 4
  %done = icmp eq i32 %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @strided(ptr %p, ptr %q, i32 %n) nounwind {
entry:
  %up = add i32 %n, 3
  %end = and i32 %up, -4
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %lanes = phi <4 x i32> [ <i32 0, i32 1, i32 2, i32 3>, %entry ], [ %later, %loop ]
  %mask = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i32(i32 %i, i32 %n)
  %at = getelementptr i32, ptr %p, i32 %i
  %addresses = getelementptr [5 x i32], ptr %q, <4 x i32> %lanes
  %y = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> align 4 %addresses, <4 x i1> %mask, <4 x i32> poison)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %y, ptr align 4 %at, <4 x i1> %mask)
  %later = add <4 x i32> %lanes, splat (i32 4)
  %next = add nuw i32 %i, 4
  %done = icmp eq i32 %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @counted(ptr %p, i32 %n) nounwind {
entry:
  %none = icmp eq i32 %n, 0
  br i1 %none, label %exit, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %x = load volatile i32, ptr %p
  br label %latch
latch:
  %next = add nuw i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; It may step over the limit and leave by the other exit.
define void @may_miss_its_limit(ptr %p, i32 %n) nounwind {
entry:
  %none = icmp eq i32 %n, 0
  br i1 %none, label %exit, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %x = load volatile i32, ptr %p
  %found = icmp eq i32 %x, 0
  br i1 %found, label %exit, label %latch
latch:
  %next = add nuw i32 %i, 4
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

;;; sieve-llc -mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55 -pass-remarks=low-overhead-loops -pass-remarks-missed=low-overhead-loops
;  remark: in function 'running_maximum': the loop is tail-predicated [low-overhead-loops]
;  remark: in function 'inactive_lanes_returned': not tail-predicated: `vmvn` writes inactive lanes that are read later [low-overhead-loops]
;  remark: in function 'whole_store': not tail-predicated: `vstr_32` stores lanes that the tail mask leaves out [low-overhead-loops]
;  remark: in function 'strided': the loop is tail-predicated [low-overhead-loops]
;  remark: in function 'counted': the loop is a low-overhead loop [low-overhead-loops]
;  running_maximum:
;    push {lr}
;    vmov.i32 q0, #0
;    dlstp.32 lr, r2
;  .LBB0_2:
;    vldrw.u32 q1, [r0], #16
;    vmax.s32 q0, q1, q0
;    letp lr, .LBB0_2
;    pop {pc}
;  inactive_lanes_returned:
;    push {lr}
;    mov lr, r2
;  .LBB1_2:
;    vctp.32 lr
;    vpst
;    vldrwt.u32 q0, [r0]
;    vmvn q0, q0
;    vpst
;    vstrwt.32 q0, [r0], #16
;    subs.w lr, lr, #4
;    bhi .LBB1_2
;    pop {pc}
;  whole_store:
;    push {lr}
;    mov lr, r2
;  .LBB2_2:
;    vctp.32 lr
;    vpst
;    vldrwt.u32 q0, [r0], #16
;    vstrw.32 q0, [r1]
;    subs.w lr, lr, #4
;    bhi .LBB2_2
;    pop {pc}
;  strided:
;    push {lr}
;    adr r3, .LCPI3_1
;    vldrw.u32 q0, [r3]
;    subs r1, #80
;    vadd.i32 q0, q0, r1
;    dlstp.32 lr, r2
;  .LBB3_2:
;    vldrw.u32 q1, [q0, #80]!
;    vstrw.32 q1, [r0], #16
;    letp lr, .LBB3_2
;    pop {pc}
;  .LCPI3_1:
;    .long 0
;    .long 20
;    .long 40
;    .long 60
;  counted:
;    cbz r1, .LBB4_1
;    push {lr}
;    dls lr, r1
;  .LBB4_3:
;    ldr r1, [r0]
;    le lr, .LBB4_3
;    pop {pc}
;  .LBB4_1:
;    bx lr
;  may_miss_its_limit:
;    cbz r1, .LBB5_1
;  .LBB5_3:
;    ldr r2, [r0]
;    cbz r2, .LBB5_1
;    subs r1, #4
;    bne .LBB5_3
;  .LBB5_1:
;    bx lr
