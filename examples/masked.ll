; Loads narrow lanes once, compares them as wide ones, and stores the low byte of each that is large.
target triple = "aarch64-unknown-linux-gnu"

define void @keep_large(ptr %from, ptr %to, <vscale x 4 x i32> %limits) "target-features"="+sve" {
  %narrow = call <vscale x 4 x i16> @llvm.masked.load(ptr align 2 %from, <vscale x 4 x i1> splat (i1 true), <vscale x 4 x i16> poison)
  %wide = zext <vscale x 4 x i16> %narrow to <vscale x 4 x i32>
  %large = icmp ugt <vscale x 4 x i32> %wide, %limits
  %bytes = trunc <vscale x 4 x i16> %narrow to <vscale x 4 x i8>
  call void @llvm.masked.store(<vscale x 4 x i8> %bytes, ptr align 1 %to, <vscale x 4 x i1> %large)
  ret void
}
