cg_library(cg_proto EXCEPT link.c USES PkgConfig::ZSTD)

configure_file(targets.conf ${PROJECT_BINARY_DIR}/share/cgsweep/targets.conf COPYONLY)
install(FILES targets.conf DESTINATION share/cgsweep)
