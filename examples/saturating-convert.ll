; Converts floats to bytes and clamps them, as Rust's `as u8` does.
define void @to_pixels(ptr %in, ptr %out) {
  %levels = load <4 x float>, ptr %in
  %pixels = call <4 x i8> @llvm.fptoui.sat.v4i8.v4f32(<4 x float> %levels)
  store <4 x i8> %pixels, ptr %out
  ret void
}

declare <4 x i8> @llvm.fptoui.sat.v4i8.v4f32(<4 x float>)
