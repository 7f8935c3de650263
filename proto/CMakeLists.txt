cg_library(cg_proto EXCEPT link.c USES PkgConfig::ZSTD)

configure_file(targets.conf ${PROJECT_BINARY_DIR}/share/cgsweep/targets.conf COPYONLY)
install(FILES targets.conf DESTINATION share/cgsweep)

# Apart, so that only cgsweep links MPI.
add_library(cg_link OBJECT link.c)
target_link_libraries(cg_link PRIVATE cg_base cg_proto MPI::MPI_C)
