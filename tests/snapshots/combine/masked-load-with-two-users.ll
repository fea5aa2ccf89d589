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

;;; sieve-llc -mtriple=aarch64-linux-gnu -mattr=+sve -print-after=legalise-types -print-after=combine-typed
;  *** compare_and_store after legalise-types ***
;  bb0: from [] to []
;      n0 = Entry
;      n1: i64 = Proj(0) n0
;      n2: i64 = Proj(1) n0
;      n3: nxv4i1 = Proj(2) n0
;      n4: nxv4i32 = Proj(3) n0
;      n12: nxv4i32 = MaskedLoad(nxv4i16, extend Any) n1, n3
;      n14: nxv4i32 = Splat 65535
;      n15: nxv4i32 = And n12, n14
;      n8: nxv4i1 = Cmp(Ult) n15, n4
;      n16 = MaskedStore(nxv4i8) n12, n2, n3
;      n11 = Return n8
;  *** compare_and_store after combine-typed ***
;  bb0: from [] to []
;      n0 = Entry
;      n1: i64 = Proj(0) n0
;      n2: i64 = Proj(1) n0
;      n3: nxv4i1 = Proj(2) n0
;      n4: nxv4i32 = Proj(3) n0
;      n12: nxv4i32 = MaskedLoad(nxv4i16, extend Zero) n1, n3
;      n8: nxv4i1 = Cmp(Ult) n12, n4
;      n16 = MaskedStore(nxv4i8) n12, n2, n3
;      n11 = Return n8
;  compare_and_store:
;    ld1h { z1.s }, p0/z, [x0]
;    ptrue p1.b
;    cmphi p1.s, p1/z, z0.s, z1.s
;    st1b { z1.s }, p0, [x1]
;    mov p0.b, p1.b
;    ret
