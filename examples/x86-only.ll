; Not a bug: only x86 has this intrinsic, so the other targets are skipped. With --raw they try
; it, and their failures are listed as foreign.
target triple = "x86_64-unknown-linux-gnu"

define void @spin() {
  call void @llvm.x86.sse2.pause()
  ret void
}

declare void @llvm.x86.sse2.pause()
