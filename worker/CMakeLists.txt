cg_library(lib/ir USES proto/model)
# stdc++ is for __cxa_demangle alone.
cg_library(lib/crash USES proto/model LINKS stdc++)
cg_library(lib/lit USES worker/lib/ir)
cg_library(lib/prose USES worker/lib/crash worker/lib/lit)
cg_library(lib/corpus USES proto/format worker/lib/prose LINKS PkgConfig::ARCHIVE)
cg_library(lib/toolchain USES proto/base proto/runner LINKS PkgConfig::ARCHIVE PkgConfig::DW)
cg_library(lib/exec USES proto/settings worker/lib/crash worker/lib/ir worker/lib/toolchain
           LINKS PkgConfig::DW PkgConfig::SECCOMP)
cg_library(lib/coverage USES worker/lib/exec LINKS PkgConfig::DW)
find_package(zydis 4 CONFIG QUIET)
if(zydis_FOUND)
  target_compile_definitions(worker_lib_coverage PRIVATE CG_HAS_ZYDIS)
  target_link_libraries(worker_lib_coverage PRIVATE Zydis::Zydis)
endif()
cg_library(lib/clang USES worker/lib/corpus worker/lib/exec)
cg_library(lib/reduce EXCEPT client.c USES worker/lib/corpus worker/lib/exec)
cg_library(lib/experiments USES proto/settings worker/lib/reduce)
cg_library(slot USES worker/lib/clang worker/lib/coverage worker/lib/experiments)
cg_library(tasks USES worker/slot)
cg_library(tasks/grow USES worker/tasks)
cg_library(rank USES proto/transport worker/tasks/grow)

# Started for every candidate, so it links nothing but the C library.
cg_program(cgsweep-reduce-test libexec/cgsweep lib/reduce/client.c)

add_subdirectory(runner)
