; Frames of each shape, with their unwind rules.
; SNAPSHOT-ALL: -mtriple=aarch64-linux-gnu

declare void @use(ptr)

define void @small() "frame-pointer"="non-leaf" {
  %x = alloca [32 x i8]
  call void @use(ptr %x)
  ret void
}

define void @large() {
  %x = alloca [70000 x i8]
  call void @use(ptr %x)
  ret void
}

define void @probed() "probe-stack"="inline-asm" {
  %x = alloca [70000 x i8]
  call void @use(ptr %x)
  ret void
}

define void @aligned_and_dynamic(i64 %n) {
  %y = alloca i8, align 64
  %x = alloca i8, i64 %n
  call void @use(ptr %y)
  call void @use(ptr %x)
  ret void
}

define void @scalable() "target-features"="+sve" {
  %y = alloca i64
  %x = alloca <vscale x 4 x i32>
  call void @use(ptr %y)
  call void @use(ptr %x)
  ret void
}

define void @hardened(ptr %x) "sign-return-address"="non-leaf" "branch-target-enforcement" {
  call void @use(ptr %x)
  ret void
}

define void @marked_leaf() "sign-return-address"="non-leaf" "branch-target-enforcement" {
  ret void
}
