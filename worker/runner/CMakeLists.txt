# Only LLVM's C headers are needed, for function types: any version from 15 on serves all others.
file(GLOB llvm_folders /usr/lib/llvm-*/include /usr/lib64/llvm*/include)
list(FILTER llvm_folders EXCLUDE REGEX "llvm-?([0-9]|1[0-4])(/|$)")
find_path(LLVM_C_INCLUDE_DIR llvm/Config/llvm-config.h HINTS ${llvm_folders}
          DOC "The folder that holds llvm-c/")
if(NOT LLVM_C_INCLUDE_DIR)
  message(FATAL_ERROR "LLVM's C headers were not found. Install llvm-dev (15 or later), "
                      "or pass -DLLVM_C_INCLUDE_DIR=PREFIX/include.")
endif()

cg_allow_includes(worker/runner proto/runner)
cg_allow_includes(worker/runner/grow worker/runner)
file(GLOB sources CONFIGURE_DEPENDS *.c grow/*.c)
cg_program(cgsweep-runner libexec/cgsweep ${sources})
target_include_directories(cgsweep-runner SYSTEM PRIVATE ${LLVM_C_INCLUDE_DIR})
target_compile_options(cgsweep-runner PRIVATE -fno-builtin-malloc -fno-builtin-calloc
                       -Wno-deprecated-declarations)
# LLVM must bind to the runner's malloc and exit, and its signal handlers cannot bind lazily.
set_target_properties(cgsweep-runner PROPERTIES ENABLE_EXPORTS ON)
target_link_options(cgsweep-runner PRIVATE -Wl,-z,now)
target_link_libraries(cgsweep-runner PRIVATE ${CMAKE_DL_LIBS})
if(CGSWEEP_SANITIZE)
  # ASan needs the allocator and the fault handler that the runner replaces.
  target_compile_options(cgsweep-runner PRIVATE -fsanitize=undefined -fsanitize-undefined-trap-on-error)
endif()
