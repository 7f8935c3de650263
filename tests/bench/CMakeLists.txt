add_executable(baseline baseline/main.c baseline/llc_loop.c baseline/bare_loop.c
               ${PROJECT_SOURCE_DIR}/worker/runner/llvm.c ${PROJECT_SOURCE_DIR}/worker/runner/layout.c)
target_include_directories(baseline SYSTEM PRIVATE ${LLVM_C_INCLUDE_DIR})
target_compile_options(baseline PRIVATE -Wno-deprecated-declarations)
target_link_libraries(baseline PRIVATE cg_common proto_settings worker_lib_exec ${CMAKE_DL_LIBS})

add_executable(coordinator_bench coordinator_bench.c)
target_link_libraries(coordinator_bench PRIVATE cg_common coordinator_sweep)

add_executable(report_bench report_bench.c)
target_link_libraries(report_bench PRIVATE cg_common coordinator_lib_planning)

add_executable(nights_bench nights_bench.c)
target_link_libraries(nights_bench PRIVATE cg_common coordinator_lib_listing coordinator_lib_planning)

# Programs find the runner and the target table one folder above their own.
set_target_properties(baseline coordinator_bench nights_bench report_bench PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_executable(pack_bench pack_bench.c)
target_link_libraries(pack_bench PRIVATE cg_common proto_format)
