; A mask that folds to a constant belongs in the predicate register, not in a vector.
define <8 x i32> @always(<8 x i32> %a, <8 x i32> %b) nounwind {
  %wraps = call { <8 x i32>, <8 x i1> } @llvm.usub.with.overflow(<8 x i32> zeroinitializer, <8 x i32> splat (i32 135))
  %mask = extractvalue { <8 x i32>, <8 x i1> } %wraps, 1
  %chosen = select <8 x i1> %mask, <8 x i32> %a, <8 x i32> %b
  ret <8 x i32> %chosen
}

define i32 @main() nounwind {
  %lanes = call <8 x i32> @always(<8 x i32> zeroinitializer, <8 x i32> splat (i32 1))
  %wrong = call i32 @llvm.vector.reduce.or(<8 x i32> %lanes)
  ret i32 %wrong
}
