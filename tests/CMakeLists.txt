get_property(libraries GLOBAL PROPERTY CG_LIBRARIES)

set(CGSWEEP_TEST_PREFIX ${PROJECT_BINARY_DIR} CACHE PATH "The installation that bats tests")
# GLib's own allocator would hide its blocks from the sanitizers. Their exit status must be none
# that a test expects of the programs.
set(environment CG_BUILD=${CGSWEEP_TEST_PREFIX} CG_TEST_PROGRAMS=${CMAKE_CURRENT_BINARY_DIR}
    CG_TREE=${PROJECT_BINARY_DIR} G_SLICE=always-malloc
    ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE cg_common ${libraries})
  target_compile_definitions(${name} PRIVATE CG_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_test(NAME unit/${name} COMMAND ${name})
  set_tests_properties(unit/${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)
endforeach()

add_library(made_up_sweeps OBJECT unit/made_up_sweeps.c)
target_link_libraries(made_up_sweeps PRIVATE cg_common)
foreach(part agreement history index list marks)
  target_link_libraries(catalog_${part}_test PRIVATE made_up_sweeps)
endforeach()

add_library(bad_mount MODULE kernel/bad_mount.c)
target_link_libraries(bad_mount PRIVATE cg_common)
add_executable(without kernel/without.c)
target_link_libraries(without PRIVATE cg_common PkgConfig::SECCOMP)
add_test(NAME unit/containment_test-without-landlock
         COMMAND without landlock $<TARGET_FILE:containment_test>)
set_tests_properties(unit/containment_test-without-landlock
                     PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)

# Without libFuzzer a fuzz target has no main, but is still compiled and linted.
file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/*_fuzz.c)
foreach(source ${fuzz_targets})
  get_filename_component(name ${source} NAME_WE)
  if(CGSWEEP_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE cg_common ${libraries})
endforeach()

add_library(open_mpi_leaks OBJECT sanitizer/open_mpi_leaks.c)
target_link_libraries(open_mpi_leaks PRIVATE MPI::MPI_C)
if(CGSWEEP_SANITIZE)
  target_link_libraries(cgsweep PRIVATE open_mpi_leaks)
endif()

add_subdirectory(bench)
add_subdirectory(runner)

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cli/*.bats grid/*.bats)
if(CGSWEEP_SANITIZE)
  list(REMOVE_ITEM scripts cli/package.bats) # such a build is never packaged
endif()
foreach(script ${scripts})
  add_test(NAME ${script} COMMAND bats --print-output-on-failure ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  # Long tests start first, so that none is left to run alone. Those of grid/ wait the longest.
  file(SIZE ${CMAKE_CURRENT_SOURCE_DIR}/${script} cost)
  if(script MATCHES ^grid/)
    math(EXPR cost "${cost} * 10")
  endif()
  set_tests_properties(${script} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600 COST ${cost})
endforeach()
