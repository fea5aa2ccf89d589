; A narrow masked load is legalised to an any-extending load, and its zero extension to an `and`. The combiner folds
; the `and` into the load although the store uses the load too.
; SNAPSHOT: -mtriple=aarch64-linux-gnu -mattr=+sve -print-after=legalise-types -print-after=combine-typed
define <vscale x 4 x i1> @compare_and_store(ptr %from, ptr %to, <vscale x 4 x i1> %mask, <vscale x 4 x i32> %limit) {
  %loaded = call <vscale x 4 x i16> @llvm.masked.load(ptr align 2 %from, <vscale x 4 x i1> %mask, <vscale x 4 x i16> poison)
  %wide = zext <vscale x 4 x i16> %loaded to <vscale x 4 x i32>
  %below = icmp ult <vscale x 4 x i32> %wide, %limit
  %narrow = trunc <vscale x 4 x i16> %loaded to <vscale x 4 x i8>
  call void @llvm.masked.store(<vscale x 4 x i8> %narrow, ptr align 1 %to, <vscale x 4 x i1> %mask)
  ret <vscale x 4 x i1> %below
}
