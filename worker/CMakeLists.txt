add_subdirectory(crash)

add_subdirectory(corpus)

add_subdirectory(retarget)

add_subdirectory(runner)

add_subdirectory(exec)

add_subdirectory(reduce)


cg_library(cg_worker USES cg_proto cg_crash cg_corpus cg_retarget cg_exec cg_reduce)
