# These tests replace malloc and the fault handler, so they are built as the runner is: without
# cg_common, which brings ASan.
get_target_property(runner_options cgsweep-runner COMPILE_OPTIONS)

add_library(library_variables MODULE library_variables.c)

foreach(part heap snapshot)
  set(name runner_${part}_test)
  add_executable(${name} ${part}_test.c harness.c model.c
                 ../../worker/runner/heap.c ../../worker/runner/snapshot.c)
  # The compiler must not leave out an allocation or assume its alignment.
  target_compile_options(${name} PRIVATE ${runner_options} -fno-builtin)
  target_link_options(${name} PRIVATE -Wl,-z,now)
  target_link_libraries(${name} PRIVATE PkgConfig::GLIB ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON)
  add_test(NAME runner/${part}_test COMMAND ${name})
  set_tests_properties(runner/${part}_test PROPERTIES TIMEOUT 300)
endforeach()

add_dependencies(runner_snapshot_test library_variables)
target_compile_definitions(runner_snapshot_test PRIVATE
                           LIBRARY_PATH="$<TARGET_FILE:library_variables>")
