cg_library(base)
cg_library(runner) # what a runner and its clients agree on
cg_library(model USES proto/base)
cg_library(format USES proto/model LINKS PkgConfig::ZSTD)
cg_library(settings USES proto/model)
# Whoever links the ranks supplies transport/link.h: MPI for cgsweep, simulated ranks for a benchmark.
cg_library(transport EXCEPT link.c USES proto/base)
add_library(cg_mpi OBJECT transport/link.c)
target_link_libraries(cg_mpi PRIVATE cg_common MPI::MPI_C)

configure_file(settings/targets.conf ${PROJECT_BINARY_DIR}/share/cgsweep/targets.conf COPYONLY)
install(FILES settings/targets.conf DESTINATION share/cgsweep)
