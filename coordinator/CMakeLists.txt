add_subdirectory(store)

add_subdirectory(catalog)

# Whoever links this supplies proto/link.h: MPI for cgsweep, simulated ranks for a benchmark.
cg_library(cg_coordinator EXCEPT main.c
           USES cg_proto cg_crash cg_corpus cg_exec cg_worker cg_store cg_catalog)

cg_program(cgsweep bin main.c)
target_link_libraries(cgsweep PRIVATE cg_base cg_coordinator cg_worker cg_link)
add_dependencies(cgsweep cgsweep-runner cgsweep-keeper)
