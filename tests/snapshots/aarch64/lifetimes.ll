; Locals share a slot only if they are never alive together.
; SNAPSHOT: -mtriple=aarch64-linux-gnu

declare void @use(ptr)

define void @in_turn() {
  %a = alloca [32 x i8]
  %b = alloca [24 x i8]
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @use(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @use(ptr %b)
  call void @llvm.lifetime.end.p0(ptr %b)
  ret void
}

define void @alive_around_a_loop(i1 %again) {
entry:
  %a = alloca [32 x i8]
  %b = alloca [24 x i8]
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @use(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @use(ptr %b)
  br i1 %again, label %loop, label %done
done:
  ret void
}

;;; sieve-llc -mtriple=aarch64-linux-gnu
;  in_turn:
;    str x30, [sp, #-48]!
;    add x0, sp, #8
;    bl use
;    add x0, sp, #8
;    bl use
;    ldr x30, [sp], #48
;    ret
;  alive_around_a_loop:
;    stp x19, x30, [sp, #-80]!
;    mov x19, x0
;  .LBB1_2:
;    add x0, sp, #40
;    bl use
;    add x0, sp, #16
;    bl use
;    tbnz w19, #0, .LBB1_2
;    ldp x19, x30, [sp], #80
;    ret
