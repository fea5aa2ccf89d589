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
